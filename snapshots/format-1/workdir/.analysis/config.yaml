version: 1
data_roots:
  orders:
    paths: [data/orders.csv]
reviewers:
  - {api: command, command: [./review.sh]}
  - {api: person, name: auditor, key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINxUXVB0HFYf0OrIbcN0E8QFaqIc9t4544HPTJiF9LEM"}
approvers:
  - {name: "lead", key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFFvXyCB+Oq53KCw+C9x4WXBDLhNBUBnCh6+7ngEsjgm"}
