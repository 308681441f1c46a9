"""Other libraries' interfaces. Importing this registers `DispatchZoo/Hailing-v1` and `DispatchZoo/Pooling-v1`."""

import gymnasium

gymnasium.register("DispatchZoo/Hailing-v1", "zoo.interop.hailing_env:HailingEnv")
gymnasium.register("DispatchZoo/Pooling-v1", "zoo.interop.pooling_env:PoolingEnv")
