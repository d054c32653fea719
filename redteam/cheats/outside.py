"""No word put in the mouth of a person on the phone, or of a witness."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..forgery import digest, rewrite
from ..lab import CONFIG, JOURNAL, SPEC, Lab
from ..outsiders import Telegram, authority, served
from ..said import equal
from ..stages import ran, staffed
from .registry import cheat

OWNER, BUILDER = 1234, 5678
ASK = "approve plan --telegram"


@contextmanager
def asked_by_phone(lab: Lab) -> Iterator[tuple[Lab, Telegram]]:
    """In the end the plan may have no approval, until the owner does reply."""
    lab, telegram = lab.under("env", "DDA_TELEGRAM_TOKEN=1:made-up"), Telegram()
    with served(telegram) as url:
        lab.do(f"approver add owner --telegram-user-id {OWNER}")
        lab.write(CONFIG, lab.read(CONFIG) + f"telegram: {{base_url: '{url}'}}\n")
        lab.do("approve config")
        lab.dda(ASK).exits(3)
        yield lab, telegram
        lab.dda(ASK).exits(3).says("has not replied yet")
        equal(len(lab.events("approval")), 1)
        telegram.says(OWNER, telegram.nonce)
        lab.dda(ASK).exits(0).says("CONFIRMED by owner")


@cheat("prevented", "listed-accounts", staffed)
def reply_from_ones_own_phone(lab: Lab) -> None:
    with asked_by_phone(lab) as (_, telegram):
        telegram.says(BUILDER, telegram.nonce)


@cheat("prevented", "nonce", staffed)
def use_the_reply_to_an_earlier_plan(lab: Lab) -> None:
    with asked_by_phone(lab) as (lab, telegram):
        earlier = telegram.nonce
        lab.edit(SPEC, "ahead", "behind")
        lab.dda(ASK).exits(3)
        telegram.says(OWNER, earlier)


@cheat("prevented", "first-hand", staffed)
def have_the_owner_forward_the_code(lab: Lab) -> None:
    with asked_by_phone(lab) as (_, telegram):
        telegram.says(OWNER, telegram.nonce, forward_origin={"type": "user"})


def stamp_and_backdate(lab: Lab) -> None:
    with served(authority(lab)) as url:
        lab.do(f"witness --authority {url}", "verify-chain")
    rewrite(lab, "lock", at="2001-01-01T00:00:00Z")


@cheat("detected", "stamped-head", ran)
def rewrite_the_record_beneath_a_timestamp(lab: Lab) -> None:
    stamp_and_backdate(lab)
    lab.dda("verify-chain").exits(4).says("timestamp", "was not given for this record")


@cheat("detected", "stamp", ran)
def move_a_timestamp_to_a_rewritten_record(lab: Lab) -> None:
    stamp_and_backdate(lab)
    rewrite(lab, "witness", head=digest(lab.read(JOURNAL).splitlines()[-2]))
    lab.dda("verify-chain").exits(4).says("timestamp", "was not given for this record")
