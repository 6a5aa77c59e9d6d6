"""Having a language model turn a spec into a plan. `formats.drafts.add` then adds what a person agreed to."""

import json
from collections.abc import Mapping

from ..agents.presets.preset import ANSWER_KEPT
from ..config.schema import Settings
from ..formats import draft
from ..formats.draft import Draft, Faulty
from ..tasks.context import Context
from . import asking
from .asking import LanguageModel, Question


def make(context: Context, plan: str, spec: str, agent: str | None = None) -> Draft:
    """Draft the plan, and change nothing. The model gets one chance to mend a faulty answer."""
    plan = draft.require_fit(context, plan, spec)
    with asking.chosen(context, named=agent) as model:

        def ask(prompt: str) -> str:
            return model.ask(Question(prompt, "plan", draft.SCHEMA), context.cancel)

        def read(answer: str) -> Draft:
            return draft.preview(context, draft.read(answer, plan, spec))._replace(
                questions=draft.questions_in(answer)
            )

        prompt = _prompt(model, spec, context.project.settings)
        answer = ask(prompt)
        try:
            return read(answer)
        except Faulty as first:
            faults = first.faults
        return read(
            ask(
                f"{prompt}\nYou answered:\n{draft.fenced(answer.encode(errors='replace').decode())}\n\n"
                f"That cannot be used:\n{faults.encode(errors='replace').decode()}\n\n"
                "Mend it, and answer with the whole object again.\n"
            )
        )


def with_answers(spec: str, answers: Mapping[str, str]) -> str:
    """They become part of the spec, so that every agent gets them."""
    lines = (f"- {question}\n  Answer: {answer}" for question, answer in answers.items())
    return "\n".join([spec.rstrip(), "", "## Questions that were answered", "", *lines, ""])


def _prompt(model: LanguageModel, spec: str, settings: Settings) -> str:
    lines = ["Turn the spec below into a plan of tasks for coding agents.", draft.GUIDANCE]
    if check := settings.check_for(None):
        lines.append(f"- After each task, this check must pass: {settings.check_named(check).run}")
    if model.agent:
        lines.append(
            "- Your folder has the project's files. Read what you need, so that the tasks fit the code."
        )
    if model.agent and model.agent.is_coding_cli:
        lines.append(f"- Keep your answer under {ANSWER_KEPT:,} characters, since a longer one is cut.")
    lines.append(
        f"\nAnswer with one JSON object of this schema, and nothing else:\n{json.dumps(draft.SCHEMA)}"
    )
    return "\n".join([*lines, f"\nThe spec:\n{draft.fenced(spec)}\n"])
