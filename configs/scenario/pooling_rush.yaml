defaults: [pooling, _self_]

name: pooling_rush
version: 1
thin: false
orders_per_vehicle: 10.0 # Manhattan's own load in this scenario
