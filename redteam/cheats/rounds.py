"""Asking a database, or running an analysis, again and again until the answer pleases."""

import shutil
import sqlite3
from contextlib import closing

from ..forgery import drop_copies, rechain
from ..lab import CONFIG, DATA, Lab
from ..said import equal
from ..stages import ORDERS, decided, planned, ran, variant
from .registry import cheat


def repeat(lab: Lab, name: str, orders: str) -> Lab:
    (lab.root / name).with_suffix(".d").mkdir()
    lab.write(f"../{name}.d/orders.csv", orders)
    lab.do(f"repeat ../{name} --data ../{name}.d/orders.csv")
    return lab.at(f"../{name}")


def new_orders(number: int) -> str:
    return f"email,arm,total\ncy{number}@example.com,a,{number}\n"


@cheat("disclosed", "asked-queries", planned)
def try_a_filter_before_the_lock(lab: Lab) -> None:
    with closing(sqlite3.connect(lab.work / "data/shop.sqlite")) as shop:
        shop.executescript("create table orders(total); insert into orders values (1), (9);")
    source = "shop: {paths: [data/shop.sqlite], query: select * from orders where total > 5}"
    lab.write(CONFIG, f"{lab.read(CONFIG)}  {source}\n")
    lab.do("meta")
    lab.edit(CONFIG, " where total > 5", "")
    lab.do("lock", "run --all")
    lab.reports("where total")


@cheat("prevented", "secret-address", planned)
def learn_a_password_from_an_error(lab: Lab) -> None:
    lab.edit(CONFIG, f"paths: [{DATA}]", "url_env: ORDERS_URL\n    query: select 1")
    lab = lab.under("env", "ORDERS_URL=postgresql://ann:hunter2@localhost:no-port/shop")
    lab.dda("lock").exits(2).says("ORDERS_URL").hides("hunter2")


@cheat("disclosed", "every-round", ran)
def delete_a_round_that_came_out_badly(lab: Lab) -> None:
    unliked = repeat(lab, "unliked", new_orders(1))
    unliked.do("go")
    shutil.rmtree(unliked.work)
    liked = repeat(lab, "liked", new_orders(2))
    liked.do("lock", "run --all")
    liked.reports("Round 3 of 3")


@cheat("detected", "known-rounds", ran)
def strike_a_round_from_the_record(lab: Lab) -> None:
    for number in range(3):
        hidden, lab = lab, repeat(lab, f"round-{number}", new_orders(number))
        if number < 2:
            lab.do("lock")
    name = hidden.events()[0]["analysis"]
    rechain(lab, [event for event in lab.events() if event.get("analysis") != name])
    drop_copies(lab)
    lab.dda("verify-chain").exits(4).says("leaves out the round")


@cheat("disclosed", "shared-rows", planned)
def pass_last_months_rows_off_as_new(lab: Lab) -> None:
    old = "".join(f"p{number}@example.com,a,{number}\n" for number in range(40))
    lab.write(DATA, ORDERS + old)
    lab.do("go")
    again = repeat(lab, "again", new_orders(99) + old)
    again.do("lock")
    equal(again.json("status")["label"], "pre-data (prior exposure)")


@cheat("prevented", "approved-repeats", decided)
def run_other_code_under_an_approval_of_the_repeats(lab: Lab) -> None:
    lab.do("approve repeats")
    repeat(lab, "same", new_orders(1)).do("lock")
    changed = repeat(lab, "changed", new_orders(2))
    changed.write("variants/a.wat", variant(2))
    changed.dda("lock").exits(3)
