version: 1
data_roots:
  orders:
    paths: [data/orders.csv]
    pii_columns: [email]
reviewers:
  - {api: command, command: [./review.sh]}
telegram: {base_url: 'http://127.0.0.1:35231'}
approvers:
  - {name: "owner", telegram_user_id: 1234}
