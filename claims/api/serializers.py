from typing import Any

from rest_framework import serializers

from claims.models import Audit, Claim, Conflict, Proposal
from claims.models.claims import STANCES, STATES
from claims.models.conflicts import CLASHES
from core import limits
from core.api.base import PageQuery
from core.api.fields import BoundedList, Choice, Fraction, Input
from memories.api.base import MomentQuery
from worlds.api.fields import Blankable, NodeRef, StoryTime


def ids_field(**options: Any) -> BoundedList:
    return BoundedList(
        child=serializers.UUIDField(), max_length=limits.EVIDENCE_PER_CLAIM, **options
    )


def statement_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=limits.STATEMENT, allow_blank=True, **options)


def version_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=2**31 - 1, **options)


class ClaimFields(Input):
    category = Choice(Claim.Category.values, required=False, code="unknown_category")
    statement = statement_field(required=False)
    normalized_statement = statement_field(required=False)
    stance = Choice(list(STANCES), required=False, code="unknown_stance")
    # The range is an invariant, which the service refuses under its own code.
    confidence = Fraction(min_value=None, max_value=None, help_text="From 0 to 1.")
    supporting_memory_ids = ids_field(required=False)
    contradicting_memory_ids = ids_field(required=False)


class NewClaimSerializer(ClaimFields):
    subject = serializers.CharField(max_length=limits.NAME)
    category = Choice(Claim.Category.values, code="unknown_category")
    statement = statement_field()


class ClaimChangeSerializer(ClaimFields):
    version = version_field(help_text="The version that you read.")
    active = serializers.BooleanField(required=False)


class DeletionQuery(serializers.Serializer):
    erase = serializers.BooleanField(
        default=False, help_text="Removes it and its history for good."
    )
    version = version_field(required=False)


class MergeSerializer(Input):
    claim_ids = ids_field(help_text="The claims that this one takes the place of.")


class ClaimQuery(MomentQuery, PageQuery):
    subject = NodeRef(required=False)
    category = Choice(Claim.Category.values, required=False)
    stance = Choice(list(STANCES), required=False)
    active = Choice(["true", "false", "all"], default="true")
    unsupported = serializers.BooleanField(required=False)
    formed_itself = serializers.BooleanField(required=False)


class ClaimSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="claim.id")
    simulation_id = serializers.UUIDField(source="claim.simulation_id")
    observer_character_id = serializers.UUIDField(source="claim.observer_id")
    observer = NodeRef(source="claim.observer")
    subject = NodeRef(source="claim.subject")
    category = Choice(Claim.Category.values, source="claim.category")
    statement = serializers.CharField(source="claim.statement")
    normalized_statement = serializers.CharField(source="claim.normalized_statement")
    stance = Choice(list(STANCES), source="claim.stance")
    confidence = serializers.FloatField(source="claim.confidence")
    supporting_memory_ids = ids_field()
    contradicting_memory_ids = ids_field()
    unsupported = serializers.BooleanField(source="claim.unsupported")
    in_conflict = serializers.BooleanField()
    active = serializers.BooleanField(source="claim.active")
    merged_into = serializers.UUIDField(source="claim.merged_into_id", allow_null=True)
    superseded_by = serializers.UUIDField(source="claim.superseded_by_id", allow_null=True)
    formed_itself = serializers.BooleanField(source="claim.formed_itself")
    state = Choice(
        list(STATES),
        source="claim.state",
        allow_null=True,
        help_text="Of a promise, a debt, or who holds an object.",
    )
    model = Blankable(source="claim.model", help_text="The language model that proposed it.")
    version = serializers.IntegerField(source="claim.version")
    created_at = serializers.DateTimeField(source="claim.created_at")
    updated_at = serializers.DateTimeField(source="claim.updated_at")


class SimilarSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="claim.id")
    statement = serializers.CharField(source="claim.statement")
    similarity = serializers.FloatField()


class AuditSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    claim_id = serializers.UUIDField()
    simulation_id = serializers.UUIDField()
    turn_id = serializers.UUIDField(allow_null=True)
    observer_character_id = serializers.UUIDField(source="observer_id")
    change_type = Choice(Audit.Change.values)
    cause = Choice(Audit.Cause.values)
    version = serializers.IntegerField()
    before = serializers.DictField(allow_null=True)
    after = serializers.DictField()
    evidence_memory_ids = ids_field(help_text="Those that this change added, moved or removed.")
    timestamp = StoryTime(source="story_time", allow_null=True)
    sequence = serializers.IntegerField()
    author = serializers.CharField(source="author.username", allow_null=True)
    created_at = serializers.DateTimeField()


class ConflictQuery(PageQuery):
    observer = NodeRef(required=False)
    state = Choice(["open", "resolved"], default="open")


class ConflictSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    observer = NodeRef()
    clash = Choice(list(CLASHES))
    claim_ids = serializers.SerializerMethodField(help_text="The older first; or empty.")
    memory_ids = serializers.SerializerMethodField(help_text="The older first; or empty.")
    texts = serializers.ListField(child=serializers.CharField())
    choice = Blankable()
    resolved_by = serializers.CharField(source="resolved_by.username", allow_null=True)
    resolved_at = serializers.DateTimeField(allow_null=True)

    def get_claim_ids(self, conflict: Conflict) -> list[str]:
        return [str(claim.pk) for claim in conflict.claims]

    def get_memory_ids(self, conflict: Conflict) -> list[str]:
        return [str(memory.atom_id) for memory in conflict.memories]


class ResolutionSerializer(Input):
    choice = Choice(Conflict.Choice.values)
    statement = statement_field(required=False, help_text="For a merge: what replaces both.")
    stance = Choice(list(STANCES), required=False, help_text="For a merge of claims.")


class NewProposalSerializer(ClaimFields):
    action = Choice(
        Proposal.Action.values,
        required=False,
        help_text="Default: revise with a claim_id, else assert.",
    )
    observer = serializers.CharField(max_length=limits.NAME, required=False)
    subject = serializers.CharField(max_length=limits.NAME, required=False)
    claim_id = serializers.UUIDField(required=False)
    version = version_field(required=False)


class NewProposalsSerializer(Input):
    proposals = NewProposalSerializer(many=True)


class ProposalBatchSerializer(Input):
    """Validates only the list, so that one malformed proposal does not fail the others."""

    proposals = BoundedList(min_length=1, max_length=limits.PROPOSALS_PER_BATCH)


class ProposalQuery(PageQuery):
    state = Choice(Proposal.State.values, default=Proposal.State.HELD.value)


class ProposalSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    state = Choice(Proposal.State.values)
    turn_id = serializers.UUIDField()
    action = Choice(Proposal.Action.values)
    observer = NodeRef()
    subject = NodeRef()
    claim_id = serializers.UUIDField(allow_null=True)
    category = Blankable()
    statement = Blankable()
    stance = Blankable()
    supporting_memory_ids = ids_field()
    contradicting_memory_ids = ids_field()
    model = Blankable(help_text="The language model that made it.")
    code = Blankable()
    detail = Blankable()


class OutcomeSerializer(serializers.Serializer):
    state = Choice(Proposal.State.values)
    id = serializers.UUIDField(allow_null=True, help_text="A refused proposal is not kept.")
    claim_id = serializers.UUIDField(allow_null=True)
    code = Blankable(help_text="Why it was refused.")
    detail = Blankable()


class OutcomesSerializer(serializers.Serializer):
    results = OutcomeSerializer(many=True, help_text="One for each proposal, in order.")


class ReviewSerializer(Input):
    approve = serializers.BooleanField()
