# Once a person runs `dda approve correction rows`, this binds later analyses in the repository.
what: "No rows were counted"
# An analysis that has any one of these is held to it.
triggers:
  sources: ["orders","orders.csv"]
  metrics: ["total"]
  tags: []
# A check on the figures of its main variant, a question for its reviewer, or both.
check: "count.n == 1"
# ask: Are refunded orders left out?
# To end it, say why and approve it again. Deleting this file changes nothing.
# retired: The export no longer holds refunds.
