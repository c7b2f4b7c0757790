"""The control: a policy whose items have no paragraph."""

from sqlalchemy import Select, func, insert, select, union_all, update
from sqlalchemy.orm import Session, aliased

from server.batches.items import store_policies
from server.studies.models import HAS_TEXT, KEPT, Batch, Item, Study

CONTROL = "no-advice"


def add_controls(session: Session, study: Study) -> None:
    """Give each question that lacks one a control item, in the first draft that has it."""
    ours = (Item.batch_id == Batch.id) & (Batch.study_id == study.id) & KEPT
    has_one = select(Item.question_id).where(ours, ~HAS_TEXT).correlate(None)
    lacking = session.execute(
        select(Item.question_id, func.min(Item.batch_id))
        .where(ours, Batch.opened_at.is_(None), Item.question_id.not_in(has_one))
        .group_by(Item.question_id)
        .order_by(Item.question_id)
    ).all()
    if lacking:
        policy = store_policies(session, study, [CONTROL])[CONTROL]
        shared = {"policy_id": policy, "paragraph": "", "provenance": {}}
        rows = [
            {"question_id": question, "batch_id": batch} | shared for question, batch in lacking
        ]
        session.execute(insert(Item), rows)


def drop_controls(session: Session, study: Study) -> None:
    """Their rows stay, as a discarded batch's do, since a rehearsal may have answered them."""
    controls = update(Item).where(Item.batch_id.in_(b.id for b in study.batches), ~HAS_TEXT, KEPT)
    session.execute(controls.values(version=None, withdrawn_reason="the control was turned off"))


def with_controls(items: Select[int]) -> Select[int]:
    """These ids, and those of the controls of questions whose first paragraph is among them.

    So under a quota the control's readers get the same mix of questions as the others.
    """
    other, control = aliased(Item), aliased(Item)
    first = select(func.min(other.id)).where(other.question_id == Item.question_id)
    first = first.where(other.paragraph != "", other.withdrawn_reason.is_(None)).correlate(Item)
    questions = items.with_only_columns(Item.question_id).where(Item.id == first.scalar_subquery())
    controls = select(control.id).where(control.question_id.in_(questions), control.paragraph == "")
    return select(union_all(items, controls).subquery())
