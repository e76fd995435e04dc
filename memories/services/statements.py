"""Finds the statements of entries, and stores them with the verdicts on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, cast

from django.db import transaction
from django.db.models import Prefetch, QuerySet

from analysis.meaning.labels import TOPICS
from analysis.meaning.statements import FoundStatement, Line, find_statements
from analysis.text.language import language, plain
from analysis.text.language_detection import reading_language
from analysis.text.words import WORD
from core import embedder, jobs
from memories import ratings, signals, tasks
from memories.attribution import words_of
from memories.changes import touch_holders
from memories.constants import DRAWS_ON_EARLIER
from memories.models import MemoryAtom, Remembrance, Statement, Telling
from memories.services.verdicts import Judge, ModelMissing
from worlds.directory import Directory
from worlds.models import Node, Simulation, Turn


class StatementFinder:
    """Reads one batch of atoms. The models run first, and then one transaction stores it all."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation, self.directory = simulation, Directory(simulation)
        self.judge = Judge(simulation)

    def find_and_store(self, rows: QuerySet[MemoryAtom]) -> bool:
        """Return whether each atom had the models that it needs. Any other stays unread."""
        lines = self._lines(rows)
        found: dict[MemoryAtom, list[Statement]] = {}
        by_models = self._by_models(lines)
        for atom in filter(by_models.__contains__, lines):
            fresh = self._repeated(atom, lines[atom], found) or [
                self._row(atom, lines[atom], each) for each in by_models[atom]
            ]
            try:
                found[atom] = self._matched(atom, fresh, self._model_language(lines[atom]))
            except ModelMissing:
                continue
        with transaction.atomic():
            self.simulation.lock()
            # Meanwhile a name or an entry may have been edited, or another job may have read it.
            if Directory(self.simulation).digest != self.directory.digest:
                jobs.continue_later(tasks.read_simulation, self.simulation.pk)
                return True
            now = {atom: (line, atom.appraisal) for atom, line in self._lines(rows).items()}
            self._store(
                {a: new for a, new in found.items() if now.get(a) == (lines[a], a.appraisal)}
            )
        return len(found) == len(lines)

    def _lines(self, rows: QuerySet[MemoryAtom]) -> dict[MemoryAtom, Line]:
        earlier = Prefetch("statements", Statement.objects.select_related("event"))
        atoms = rows.select_related("event__turn", "speaker").defer("embedding", "analysis")
        atoms = atoms.prefetch_related("event__turn__witnesses", earlier).order_by(
            "event__sequence"
        )
        return {
            a: line_of(a, self.directory, cast(Turn, a.event.turn).witnesses.all()) for a in atoms
        }

    def _model_language(self, line: Line) -> str:
        return ratings.model_language(line.text, self.directory.language)

    def _by_models(self, lines: dict[MemoryAtom, Line]) -> dict[MemoryAtom, list[FoundStatement]]:
        """Return the statements by the language model if it gave any, or else by the local one."""
        found, by_language = {}, defaultdict(list)
        for atom, line in lines.items():
            by_language[self._model_language(line)].append(atom)
        for code, atoms in by_language.items():
            if encoder := embedder.reading_model(code, wait=True):
                local = find_statements([lines[a] for a in atoms], self.directory.names, encoder)
                for atom, own in zip(atoms, local, strict=True):
                    found[atom] = list(self._appraised(atom, lines[atom])) or own
        return found

    def _appraised(self, atom: MemoryAtom, line: Line) -> Iterator[FoundStatement]:
        names = self.directory.names
        for given in atom.appraisal.get("statements", ()):
            subject, start = names.lookup(given["subject"]), line.text.find(given["quote"])
            if subject and start >= 0 and given["topic"] in TOPICS:
                others = (node for node in names.things_in(given["text"]) if node != subject)
                span = (start, start + len(given["quote"]))
                weights = (float(given["is_change"]), atom.appraisal.get("importance", 5))
                mentioned = next(others, None)
                yield FoundStatement(
                    given["text"], subject, mentioned, given["topic"], *span, *weights
                )

    def _row(self, atom: MemoryAtom, line: Line, found: FoundStatement) -> Statement:
        return Statement(
            simulation=self.simulation,
            atom=atom,
            event=atom.event,
            subject=found.subject,
            mentioned=found.mentioned,
            by_alias=_is_by_alias(found.text, found.subject),
            is_doubtful=not found.is_sure,
            text=found.text,
            quote=line.text[found.start : found.end],
            start=found.start,
            topic=found.topic,
            change=round(found.change, 3),
            confidence=round(found.confidence, 3),
            importance=found.importance,
            model=atom.appraisal["model"] if atom.appraisal.get("statements") else "",
        )

    def _repeated(
        self, atom: MemoryAtom, line: Line, found: dict[MemoryAtom, list[Statement]]
    ) -> list[Statement]:
        """Return the statements that an entry passes on, if it repeats another word for word."""
        turn = atom.event.turn
        telling = turn and turn.event_type and Telling.objects.filter(turn=turn).first()
        if not (telling and (source := telling.repeats)) or DRAWS_ON_EARLIER in source.appraisal:
            return []
        copies = []
        for said in found.get(source, source.statements.select_related("event")):
            if (start := line.text.find(said.quote)) >= 0:
                values = {f.name: getattr(said, f.name) for f in Statement._meta.concrete_fields}
                copies.append(Statement(**values | {"id": None, "atom": atom, "start": start}))
        return copies

    def _matched(self, atom: MemoryAtom, fresh: list[Statement], code: str) -> list[Statement]:
        """Keep the stored statements that were found again, and have the others judged."""
        stored = {(old.quote, old.subject_id): old for old in atom.statements.all()}
        for new in fresh:
            if old := stored.pop((new.quote, new.subject_id), None):
                new.pk, new.fact, new.topic = old.pk, old.fact, old.topic
                new.is_doubtful &= old.is_doubtful
        self.judge.consider([new for new in fresh if not new.pk], code)
        return fresh

    def _store(self, found: dict[MemoryAtom, list[Statement]]) -> None:
        ours = Statement.objects.filter(atom__in=found).select_related("event")
        stored, listed = ours.in_bulk(), [each for some in found.values() for each in some]
        if gone := [old for pk, old in stored.items() if pk not in {each.pk for each in listed}]:
            signals.statements_dropping.send(Statement, statements=gone)
            ours.filter(pk__in=[old.pk for old in gone]).delete()
        for each in listed:
            if (old := stored.get(each.pk)) and (old.text, old.is_doubtful) != (
                each.text,
                each.is_doubtful,
            ):
                each.save()
                signals.statement_reworded.send(Statement, statement=each, old_text=old.text)
        new = Statement.objects.bulk_create([each for each in listed if not each.pk])
        self.judge.store(new)
        MemoryAtom.objects.filter(pk__in=[atom.pk for atom in found]).update(
            unread=MemoryAtom.Unread.NOTHING
        )
        if changed := {each.atom_id for each in (*new, *gone)}:
            touch_holders(Remembrance.objects.filter(atom__in=changed))
        if atoms := [atom for atom, statements in found.items() if statements]:
            signals.statements_found.send(Statement, atoms=atoms, directory=self.directory)


def line_of(atom: MemoryAtom, directory: Directory, witnesses: Iterable[Node]) -> Line:
    turn: Any = atom.event.turn
    text, speaker = ratings.normal(words_of(atom)), atom.speaker
    others = [witness for witness in witnesses if witness != speaker]
    is_speech = bool(speaker) and turn.type == Turn.Type.DIALOG
    listener = others[0] if is_speech and len(others) == 1 else None
    return Line(text, reading_language(text, directory.language), speaker, listener, is_speech)


def _is_by_alias(text: str, subject: Node) -> bool:
    wording = plain(text)
    parts = {
        word for word in WORD.findall(plain(subject.title)) if word not in language("en").stopwords
    }
    is_open = (
        parts & set(WORD.findall(wording.replace("'s", "")))
        if parts
        else plain(subject.title) in wording
    )
    return not is_open and any(plain(alias) in wording for alias in subject.aliases)
