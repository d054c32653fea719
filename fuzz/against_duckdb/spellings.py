"""Texts that nearly spell a value, as a dirty column has them, cast to each type."""

import random

SPELLED = {
    "INTEGER UINTEGER BIGINT HUGEINT DECIMAL(9,2) DOUBLE FLOAT": (
        ["0", "12", "-7", "+3", "1.5", "-.5", "2.", "1e3", "2.5e-1", "0x1F", "0b11", "1_000"]
        + ["nan", "inf", "-Infinity", "nan(1)", "1e39", "1e400", "2147483648", "9" * 20],
        list("0159+-._eExb ,()n"),
    ),
    "BOOLEAN": (["true", "F", "yes", "n", "1", "0"], list("tfyno01 ")),
    "DATE TIMESTAMP TIMESTAMPTZ TIME": (
        ["2024-02-29", "2024/1/5", "0044-03-15 (BC)", "-0044-03-15", "300000-01-01", "10:05:30.5"]
        + ["2024-01-31 10:05", "2024-01-31T23:59:59.9999999Z", "2024-01-31 24:00:00+05:30"]
        + ["2024-01-31 10:05:30 UTC", "270000-01-01 10:00:00", "9:5", "10:05:30+02"],
        list("01269-+:. /TZ"),
    ),
    "INTERVAL": (
        ["1 day", "2 years 3 mons", "-1.5 hours", "1 day 02:30:10.5", "3 weeks ago", "@ 90", "5s"],
        list("0169-+:. dsm"),
    ),
}


def cast(rng: random.Random) -> str:
    kinds, (texts, letters) = rng.choice([*SPELLED.items(), *list(SPELLED.items())[::2]])
    text = rng.choice(texts)
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice([*letters, ""]) + text[at + rng.randrange(2) :]
    return f"SELECT try_cast('{text}' AS {rng.choice(kinds.split())})::VARCHAR"
