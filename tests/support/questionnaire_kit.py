"""One question of each type, and answers to them."""

POINTS = ["Never", "Rarely", "At times", "Often", "Always"]
TRUST = {
    "name": "trust",
    "type": "likert",
    "text": "How often is this so?",
    "options": POINTS,
    "statements": ["I can rely on it.", "I am wary of it. (R)", "It knows its limits."],
}
QUESTIONNAIRES = {
    "before": [
        {"name": "age", "type": "number", "text": "How old are you?", "min": 18, "max": 120},
        {
            "name": "use",
            "type": "single",
            "text": "Do you use one?",
            "options": ["No", "=Yes"],
        },
        {"name": "tools", "type": "multiple", "text": "Which?", "options": ["Ada", "Bo", "Cy"]},
    ],
    "after": [TRUST, {"name": "why", "type": "text", "text": "Why?", "optional": True}],
}
BEFORE = {"q1": "34", "q2": "2", "q3-1": "1", "q3-2": "", "q3-3": "1"}
AFTER = {"q1": "4", "q2": "1", "q3": "3"}  # scores (4 + 5 + 3) / 3


def through_tasks(site, participant, **before):
    reader = site.arrive(participant).send().send(**BEFORE | before).go_to_task()
    reader.finish()
    return reader
