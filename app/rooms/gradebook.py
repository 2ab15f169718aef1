"""A homework's marks: by student, by question, and as a CSV."""

from dataclasses import dataclass

from app.language import CATALOGUE
from app.rooms.records import Answer, Asked, Member, Teaching
from ptm_core.corpora.export import write_csv
from ptm_core.messages import Language

_LONGEST_TITLE = 110


@dataclass(frozen=True)
class Student:
    member: Member
    answers: list[Answer | None]  # by question

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def right(self) -> int:
        return sum(bool(answer and answer.correct) for answer in self.answers)

    @property
    def answered(self) -> int:
        return sum(answer is not None for answer in self.answers)


def _t(key: str, language: Language, **values: object) -> str:
    return CATALOGUE.text(f"rooms.marks.{key}", language, **values)


@dataclass(frozen=True)
class Gradebook:
    questions: list[Asked]
    students: list[Student]
    language: Language  # the room's, in which answers are kept

    def by_student(self, language: Language) -> list[dict[str, object]]:
        """For the screen, where a hidden name gives way to its place in the CSV."""
        return [
            {
                _t("name", language): _t("hidden", language, number=number)
                if student.member.hidden
                else student.name,
                _t("right", language): student.right,
                _t("answered", language): student.answered,
                _t("each", language): " ".join(
                    "·" if answer is None else "✓" if answer.correct else "✗"
                    for answer in student.answers
                ),
            }
            for number, student in enumerate(self.students, 1)
        ]

    def by_question(self, language: Language) -> list[dict[str, object]]:
        rows: list[dict[str, object]] = []
        for index, asked in enumerate(self.questions):
            given = [answer for each in self.students if (answer := each.answers[index])]
            title = asked.question.title(language)
            title = title[:_LONGEST_TITLE] + "…" * (len(title) > _LONGEST_TITLE)
            rows.append(
                {
                    _t("question", language): f"{index + 1}. {title}",
                    _t("right", language): sum(bool(answer.correct) for answer in given),
                    _t("answered", language): len(given),
                }
            )
        return rows

    def csv(self, language: Language) -> bytes:
        """A row for each student: the totals, then each question's mark and the answer given."""
        header = [_t(key, language) for key in ("name", "right", "answered", "total")]
        for number in range(1, len(self.questions) + 1):
            header += [_t(key, language, number=number) for key in ("mark", "given")]
        rows = []
        for student in self.students:
            row: list[object] = [student.name, student.right, student.answered, len(self.questions)]
            for asked, answer in zip(self.questions, student.answers, strict=True):
                if answer is None:
                    row += [None, None]
                elif language == self.language:
                    row += [int(bool(answer.correct)), answer.shown]
                else:
                    shown = student.member.posed(asked, language).shown(answer.given)
                    row += [int(bool(answer.correct)), shown]
            rows.append(row)
        return write_csv(header, rows)


def read(teaching: Teaching) -> Gradebook:
    questions = teaching.rooms.homework(teaching.room)
    given = [{answer.member: answer for answer in teaching.answers(each)} for each in questions]
    students = [
        Student(member, [answers.get(member.id) for answers in given])
        for member in teaching.members()
        if member.name
    ]
    return Gradebook(questions, students, teaching.room.language)
