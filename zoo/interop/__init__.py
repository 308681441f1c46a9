"""Other libraries' interfaces. Importing this registers the Gymnasium environments, `DispatchZoo/NAME-v1`."""

import gymnasium

gymnasium.register("DispatchZoo/Hailing-v1", "zoo.interop.hailing_env:HailingEnv")
gymnasium.register("DispatchZoo/Pooling-v1", "zoo.interop.pooling_env:PoolingEnv")
gymnasium.register("DispatchZoo/Street-v1", "zoo.interop.street_env:StreetEnv")
gymnasium.register("DispatchZoo/PoolingDay-v1", "zoo.interop.pooling_day_env:PoolingDayEnv")
