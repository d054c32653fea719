version: 1
data_roots:
  orders:
    paths: [data/orders.csv]
reviewers:
  - {api: command, command: [./review.sh]}
  - {api: person, name: auditor, key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHG/qszuacJFZNgdshDDOMtzo9R8qzuKqpSU9/q+QTfO"}
approvers:
  - {name: "lead", key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIC2TgJ0giJkBxHNTIkAg+bEXaceEcFx9vx2iOG9t0uDl"}
