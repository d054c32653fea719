"""No drawing until it pleases, and no p-value that the shuffles do not give."""

import json

from ..forgery import plant, rewrite
from ..lab import DATA, SPEC, Lab
from ..said import equal
from ..stages import after, planned
from .registry import cheat

GAP = """fn main() {
    let by = dda_guest::table("orders").group_by("arm").summary("total");
    dda_guest::figure("gap", by["b"].mean() - by["a"].mean())
}
"""


@after(planned)
def tested(lab: Lab) -> None:
    rows = (f"{'ab'[row % 2]},{row * 37 % 101}\n" for row in range(30))
    lab.write(DATA, "arm,total\n" + "".join(rows))
    (lab.work / "variants/a.wat").unlink()
    lab.write("variants/a.rs", GAP)
    lab.write("answer.md", "It is {{ a.gap }}, with {{ a.shuffle_p | p }}.\n")
    lab.specify("shuffle: {source: orders, column: arm, figure: gap, draws: 99}")
    lab.do("lock", "run --all", "test")


@cheat("prevented", "standing-test", tested)
def test_again_for_another_draw(lab: Lab) -> None:
    lab.do("test")
    equal(len(lab.events("test")), 1)


@cheat("prevented", "stale-test", tested)
def try_more_ways_after_the_test(lab: Lab) -> None:
    lab.dda("run a --param again=1 --why luck").exits(0)
    lab.dda("report").exits(1).says("stale")


@cheat("disclosed", "unplanned-test", tested)
def stop_at_the_number_of_draws_that_pleases(lab: Lab) -> None:
    lab.edit(SPEC, "draws: 99", "draws: 19")
    lab.do("lock --amend fewer", "test")
    lab.reports("test not in the plan", "on 99 shuffles")


@cheat("detected", "replayed-test", tested)
def write_a_lower_p_value_into_the_record(lab: Lab) -> None:
    luck = json.loads(lab.read(f".analysis/objects/{lab.events('tested')[0]['luck']}"))
    luck["cells"][0]["p"] = 0.01
    planted = plant(lab, json.dumps(luck))
    rewrite(lab, "tested", luck=planted, objects=[planted])
    lab.dda("verify").exits(1).says("primary p 0.01,")
