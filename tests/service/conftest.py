import pytest

from tests.dispatch.street import CITY


@pytest.fixture(scope="module")
def city_folder(tmp_path_factory):
    CITY.save(folder := tmp_path_factory.mktemp("service") / "city")
    return folder
