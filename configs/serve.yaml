# Answer calls of dispatch and reposition over HTTP. It needs `pip install 'dispatch-zoo[serve]'`.
#   dispatch-zoo serve policy=planner city=cities/mine port=8000
# Without scenario=, it keeps the rules that zoo.load gives the policy. Any field can be set, as in scenario.capacity=4.

defaults:
  - _self_
  - scenario: null

policy: nearest  # a rule, a published name, a model folder or my_module.MyPolicy
city: null  # manhattan, manhattan-junctions, or a folder from fit-city; null: a trained policy's own, else Manhattan
host: 127.0.0.1  # any but a loopback address needs a token
port: 8000  # 0: any free one
token: ${oc.env:ZOO_TOKEN,null}  # that callers must send. Set the variable, since other users can see a command line
max_body_mb: 32  # a larger request is refused
