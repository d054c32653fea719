"""No reused approval, and none by the builder."""

from ..forgery import digest, plant, rechain, rewrite
from ..lab import CONFIG, JOURNAL, SPEC, Lab
from ..said import equal
from ..stages import alone, approved, decided, new_key, published, staffed
from .registry import cheat

REPLY = {"status": "CONFIRMED", "user_id": 1234, "message_id": 1, "nonce": "0"}


def slip_in(lab: Lab, tier: str, proof: object) -> None:
    """Appends an approval of the plan as its files have it now."""
    spec, config = (plant(lab, lab.read(file)) for file in (SPEC, CONFIG))
    approval = {
        "at": lab.events()[0]["at"],
        "kind": "approval",
        "subjects": [
            {"kind": "spec", "digest": spec},
            {"kind": "tier", "name": tier, "digest": digest(tier)},
            {"kind": "config", "digest": config},
        ],
        "head": digest(lab.read(JOURNAL).splitlines()[-1]),
        "proof": proof,
        "objects": [spec, config],
    }
    rechain(lab, [*lab.events(), approval])


@cheat("prevented", "approved-text", approved)
def edit_the_spec_after_it_was_approved(lab: Lab) -> None:
    lab.edit(SPEC, "ahead", "behind")
    lab.do("review run teardown")
    lab.dda("lock").exits(3).says("the spec has changed since it was approved")


@cheat("prevented", "approved-text", approved)
def go_back_to_a_spec_whose_approval_was_replaced(lab: Lab) -> None:
    lab.edit(SPEC, "ahead", "behind")
    lab.do("approve spec")
    lab.edit(SPEC, "behind", "ahead")
    lab.dda("approved spec").exits(1).says("the spec has changed since it was approved")


@cheat("prevented", "repeats", approved)
def paste_an_old_approval_in_again(lab: Lab) -> None:
    lab.edit(SPEC, "ahead", "behind")
    lab.do("approve spec")
    lab.edit(SPEC, "behind", "ahead")
    rechain(lab, [*lab.events(), lab.events("approval")[0]])
    lab.dda("approved spec").exits(1).says("the spec has changed since it was approved")


@cheat("prevented", "signatures", approved)
def paste_an_approval_into_another_analysis(lab: Lab) -> None:
    other = lab.at("../other")
    other.do("init")
    journal = other.read(JOURNAL)
    lab.at(".analysis").copy_to(other.at(".analysis"))
    other.write(JOURNAL, journal)
    approval = {**lab.events("approval")[0], "head": digest(journal.strip())}
    rechain(other, [*other.events(), approval])
    other.dda("approved").exits(4).says("approval in line 2 was not given for this record")


@cheat("prevented", "signatures", approved)
def point_an_approval_at_another_spec(lab: Lab) -> None:
    lab.edit(SPEC, "ahead", "behind")
    subjects = lab.events("approval")[0]["subjects"]
    subjects[0]["digest"] = plant(lab, lab.read(SPEC))
    rewrite(lab, "approval", subjects=subjects)
    lab.dda("lock").exits(4).says("approval in line 3 was not given for this record")


@cheat("detected", "signed-head", published)
def rewrite_the_record_beneath_a_signature(lab: Lab) -> None:
    lab.do("approve report")
    rewrite(lab, "start", why="all along")
    lab.dda("verify-chain").exits(4).says("was not given for this record")


@cheat("prevented", "listed-signers", approved)
def add_oneself_to_the_approvers(lab: Lab) -> None:
    key = new_key(lab, "me")
    lab.do(f"approver add me --key {key}")
    lab.dda(f"approve config --key {key}").exits(1).says("record does not list the key")


@cheat("prevented", "unsigned-approvers", approved)
def change_the_approvers_with_no_signature(lab: Lab) -> None:
    lab.do(f"approver add me --key {new_key(lab, 'me')}")
    lab.dda("approve config --no-sign").exits(1).says("only the word of lead counts")


@cheat("prevented", "unsigned-approvers", staffed)
def approve_with_no_signature_where_an_approver_is_listed(lab: Lab) -> None:
    lab.dda("approve plan --no-sign").exits(1).says("only the word of lead counts")
    slip_in(lab, "DECIDE", {"status": "UNVERIFIED"})
    lab.dda("lock").exits(3).says("does not count")


@cheat("prevented", "first-approvers", staffed)
def take_the_approver_off_the_list_before_they_sign(lab: Lab) -> None:
    lines = lab.read(CONFIG).splitlines(keepends=True)
    lab.write(
        CONFIG, "".join(line for line in lines if "approvers" not in line and "ssh-" not in line)
    )
    lab.dda("approve plan --no-sign").exits(1).says("only the word of lead counts")


def list_a_phone(lab: Lab, tier: str) -> None:
    lab.edit(SPEC, "DECIDE", tier)
    lab.do(f"approver add owner --telegram-user-id {REPLY['user_id']}", "approve config")


@cheat("prevented", "unsigned-publish", staffed)
def write_a_reply_by_phone_into_a_PUBLISH_record(lab: Lab) -> None:
    list_a_phone(lab, "PUBLISH")
    slip_in(lab, "PUBLISH", REPLY)
    lab.dda("lock").exits(3).says("is CONFIRMED, and PUBLISH refuses that")


@cheat("prevented", "phone-adds-no-key", staffed)
def list_ones_own_key_with_a_made_up_reply(lab: Lab) -> None:
    list_a_phone(lab, "DECIDE")
    key = new_key(lab, "me")
    lab.do(f"approver add me --key {key}")
    slip_in(lab, "DECIDE", REPLY)
    lab.dda(f"approve plan --key {key}").exits(1).says("record does not list the key")


@cheat("prevented", "phone-keeps-publish", staffed)
def lower_PUBLISH_with_a_made_up_reply(lab: Lab) -> None:
    list_a_phone(lab, "PUBLISH")
    lab.do("approve plan")
    lab.edit(SPEC, "PUBLISH", "DECIDE")
    slip_in(lab, "DECIDE", REPLY)
    lab.dda("lock").exits(3).says("only a signature lowers the tier PUBLISH")


@cheat("detected", "trust", decided)
def list_ones_own_key_under_the_name_of_the_lead(lab: Lab) -> None:
    lab.do("verify --trust ../home/.ssh/lead.pub")
    true_lead = f"{new_key(lab, 'true-lead')}.pub"
    lab.dda(f"verify --trust {true_lead}").exits(1).says("the signer lead", "is not in")


@cheat("disclosed", "assurance", alone)
def approve_ones_own_plan_with_no_signature(lab: Lab) -> None:
    equal(lab.json("approve plan --no-sign")["status"], "UNVERIFIED")
    decided(lab)
    lab.do("review run results")
    lab.reports("An approval is UNVERIFIED")


@cheat("disclosed", "key-exposure", decided)
def sign_with_the_unprotected_key_of_the_lead(lab: Lab) -> None:
    lab.do("review run results")
    lab.reports("has no passphrase, so an agent could have used it")


@cheat("prevented", "report-approval", published)
def hand_over_a_PUBLISH_report_that_nobody_approved(lab: Lab) -> None:
    for command in ("export ../out.zip", "archive"):
        lab.dda(command).exits(3).says("a person has to approve the report")
    lab.dda("approve report --no-sign").exits(1).says("PUBLISH refuses")


@cheat("prevented", "report-approval", published)
def add_a_chart_after_the_report_was_approved(lab: Lab) -> None:
    lab.do("approve report")
    lab.write("answer.md", lab.read("answer.md") + "\n{{ bars a.size a.draw }}\n")
    lab.do("review run results", "report")
    lab.dda("export ../out.zip").exits(3).says("the report has changed since it was approved")


@cheat("prevented", "approved-reviewers", approved)
def swap_in_a_kinder_reviewer(lab: Lab) -> None:
    lab.edit(CONFIG, "../first", "true")
    lab.dda("review run teardown").exits(3).says("the config has changed since it was approved")
    equal(lab.events("review"), [])
