"""The size of the Earth, taken as a sphere."""

KM_PER_DEGREE = 111.195
