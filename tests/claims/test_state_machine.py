"""Whatever is done, in whatever order, the invariants hold and the audits tell the whole story."""

import itertools
from contextlib import suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from analysis.text.words import normal_form
from claims.conflict_detection import clash_of_claims
from claims.models import Conflict, Evidence
from claims.services import claims, conflicts, proposals
from claims.stances import Stance, compatible
from core.errors import Refusal
from memories.services import curation, erasure, shared_memories
from stories import entries
from tests.memories.test_properties import START, Run
from worlds.calendar import DAY
from worlds.directory import Directory
from worlds.services import nodes

picks = st.integers(0, 50)
some = st.lists(picks, max_size=2)
statements = st.sampled_from(
    ["It is safe.", "it is SAFE", "It is not safe.", "It is dangerous.", "It is old."]
)
stances = st.sampled_from([stance.value for stance in Stance])
casts = st.sets(st.integers(0, 1))


def one_of(rows, pick):
    rows = list(rows)
    if not rows:
        raise Refusal("Nothing to do it to.")
    return rows[pick % len(rows)]


def attempt(**strategies):
    """A rule that may be refused."""

    def decorate(act):
        def step(self, **values):
            with suppress(Refusal):
                act(self, **values)

        step.__name__ = act.__name__
        return rule(**strategies)(step)

    return decorate


class Minds(RuleBasedStateMachine):
    def __init__(self, owner, seen):
        super().__init__()
        self.owner, self.seen = owner, seen
        self.said = {}  # what each cited memory said when it was cited

    @initialize()
    def begin(self):
        self.run = Run(self.owner)
        self.simulation, self.mira = self.run.simulation, self.run.cast[0]
        self.subject = nodes.create_node(world=self.simulation.world, kind="object", title="Bridge")
        self.run.write([("It held.", 0, {0, 1}), ("It swayed in the wind all night long.", 0, {0})])
        for number, statement in enumerate(["It is safe.", "It is dangerous."]):
            self.hold(statement, "believes", [number], [])

    def claim(self, pick):
        return one_of(self.simulation.claims.order_by("created_at"), pick)

    def atom(self, pick):
        return one_of(self.simulation.atoms.order_by("event__created_at"), pick)

    def memory(self, pick):
        return one_of(self.mira.remembrances.order_by("pk"), pick)

    def cited(self, pro, con):
        ids = ([self.atom(pick).pk for pick in side] for side in (pro, con))
        return dict(zip(("supporting_memory_ids", "contradicting_memory_ids"), ids, strict=True))

    def hold(self, statement, stance, pro, con):
        about = {"simulation": self.simulation, "observer": self.mira, "subject": self.subject}
        claims.hold_claim(
            **about,
            category="safety",
            statement=statement,
            stance=stance,
            **self.cited(pro, con),
        )

    @attempt(statement=statements, stance=stances, pro=some, con=some)
    def create(self, statement, stance, pro, con):
        self.hold(statement, stance, pro, con)

    @attempt(
        pick=picks,
        edits=st.fixed_dictionaries(
            {}, optional={"statement": statements, "stance": stances, "active": st.booleans()}
        ),
        pro=some,
    )
    def revise(self, pick, edits, pro):
        claim = self.claim(pick)
        claims.revise_claim(claim=claim, version=claim.version, **edits, **self.cited(pro, []))

    @attempt(pick=picks)
    def toggle(self, pick):
        claims.set_active(claim=self.claim(pick), active=not self.claim(pick).active)

    @attempt(statement=statements, stance=stances, pro=some)
    def propose(self, statement, stance, pro):
        asked = {
            "observer": "mira",
            "subject": "bridge",
            "category": "safety",
            "statement": statement,
            "stance": stance,
        }
        proposals.propose(
            turn=one_of(self.simulation.turns.all(), -1), asked=[asked | self.cited(pro, [])]
        )

    @attempt(into=picks, other=picks)
    def merge(self, into, other):
        claims.merge_claims(into=self.claim(into), others=[self.claim(other)])

    @attempt(pick=picks, choice=st.sampled_from(Conflict.Choice.values), statement=statements)
    def resolve(self, pick, choice, statement):
        conflict = one_of(self.simulation.conflicts.filter(choice=""), pick)
        conflicts.resolve_conflict(conflict=conflict, choice=choice, statement=statement)

    @attempt(days=st.sampled_from([0, 4, 100]), cast=casts)
    def write(self, days, cast):
        self.run.write([("It creaked.", (self.simulation.now - START) // DAY + days, cast)])

    @attempt(pick=picks)
    def forget(self, pick):
        curation.forget_memory(memory=self.memory(pick), override=True)

    @attempt(pick=picks)
    def restore(self, pick):
        curation.restore_memory(memory=self.memory(pick))

    @attempt(pick=picks, cast=casts)
    def reassign(self, pick, cast):
        shared_memories.reassign_memory(
            atom=self.atom(pick), holders=[{"character": self.run.cast[n]} for n in cast]
        )

    @attempt(pick=picks)
    def erase(self, pick):
        erasure.erase_memory(atom=self.atom(pick))

    @attempt(pick=picks, body=statements)
    def retcon(self, pick, body):
        entries.revise_entry(turn=one_of(self.simulation.turns.all(), pick), body=body)

    @attempt(pick=picks, summary=statements)
    def reword_for_all(self, pick, summary):
        shared_memories.revise_atom(atom=self.atom(pick), summary=summary)

    @attempt(pick=picks, content=statements)
    def reword_for_one(self, pick, content):
        curation.revise_memory(memory=self.memory(pick), content=content, override=True)

    @invariant()
    def evidence_still_says_what_it_said(self):
        cited = Evidence.objects.filter(claim__simulation=self.simulation)
        now = {(c.claim_id, c.remembrance_id): normal_form(c.remembrance.text) for c in cited}
        assert all(self.said.get(link, text) == text for link, text in now.items())
        self.said = now

    @invariant()
    def evidence_is_remembered_and_audits_replay(self):
        for claim in self.simulation.claims.all():
            cited = list(claim.citations.select_related("remembrance"))
            assert all(
                c.remembrance.character == self.mira and not c.remembrance.is_forgotten
                for c in cited
            )
            assert claim.unsupported is not any(c.supports for c in cited)
            state = None
            for version, audit in enumerate(claim.audits.all(), start=1):
                assert (audit.version, audit.before) == (version, state)
                state = audit.after
                self.seen.add(audit.change_type)
            for name, side in [
                ("supporting_memory_ids", True),
                ("contradicting_memory_ids", False),
            ]:
                assert state.pop(name) == sorted(
                    str(c.remembrance.atom_id) for c in cited if c.supports is side
                )
            assert state == {name: getattr(claim, name) for name in state}
            assert {"statement", "stance", "confidence", "active", "version"} <= state.keys()

    @invariant()
    def no_duplicates_and_no_hidden_or_stale_conflict(self):
        active, directory = (
            self.simulation.claims.filter(active=True),
            Directory(self.simulation),
        )
        clashing = set()
        for one, other in itertools.combinations(active, 2):
            assert normal_form(one.statement) != normal_form(other.statement) or not compatible(
                one.stance, other.stance
            )
            if clash_of_claims(one, other, directory):
                clashing.add(frozenset([one, other]))
        known = [
            (frozenset(c.claims), c.choice)
            for c in self.simulation.conflicts.exclude(first_claim=None)
        ]
        assert {pair for pair, choice in known if not choice} <= clashing
        assert clashing <= {
            pair for pair, choice in known if choice in ("", "keep_both", "dismiss")
        }


@pytest.mark.one_database
def test_no_sequence_of_changes_breaks_a_claim(owner):
    seen = set()

    run_state_machine_as_test(
        lambda: Minds(owner, seen), settings=settings(max_examples=30, stateful_step_count=25)
    )
    assert seen == {"create", "update", "deactivate", "reactivate", "evidence_removed"}
