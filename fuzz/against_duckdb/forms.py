"""The expressions that queries are made of, by the kind of value that each gives.

`<int>` is a hole for any expression of that kind, `<T>` for one of the kind that is asked for, and
`<A>` for one of some kind, the same throughout. `[[a|b]]` is a choice. A `rough` value may differ
in its last digits, and so is never used again. Where either zero may come out, `<tidy>` adds 0.
"""

EXACT = ["int", "float", "decimal", "text", "bool", "date", "timestamp", "interval"]
UNIT = "[[year|quarter|month|week|day|hour|minute|second|millisecond]]"
PART = (
    "[[year|quarter|month|week|day|hour|minute|second|millisecond|microsecond|dayofweek|isodow"
    "|dayofyear|isoyear|yearweek]]"
)
ZONE = "'[[UTC|America/New_York|Asia/Kolkata|Europe/London]]'"
PATTERN = (
    r"'[[a|b*|^a|c$|\w+|\d+|\W|\s|\bab|"
    r"(a)(b)?|(\S+) (\S+)|[a-c]+|[^\w ]|.|É|a.c|[_%]|\pL\pL|a{2}]]'"
)
FORMAT = (
    "'[[%Y-%m-%d|%d/%m/%Y|%Y%m%d|%Y/%-m/%-d|%a %b %y|%A %B %Y|%Y %j|%G-%V-%u|%Y %U %w|%Y %W"
    "|%x %I:%M:%S.%f %p|%Y-%m-%dT%H:%M:%S.%g|%H]]'"
)
COMPARED = "[[=|=|<>|!=|<|<=|>|>=|IS DISTINCT FROM|IS NOT DISTINCT FROM]]"
SHARE = "[[0|0.1|0.25|0.5|0.7|0.95|1]]"

LITERALS = {
    "int": "[[0|1|2|3|5|10|-1|-3|100]]",
    "small": "[[0|1|1|2|3|5|-1|-2]]",
    "float": "[[0e0|-0e0|1e0|25e-1|-15e-1|1e3|125e-3|'nan'::DOUBLE|'inf'::DOUBLE]]",
    "decimal": "[[0.0|0.5|1.25|-2.5|10.005|3.50]]",
    "text": "'[[|a|b|ab| a |,|ö|ß|%|_|$1|1|2.5|abc]]'",
    "bool": "[[true|false]]",
    "date": "DATE '[[2024-01-31|2024-02-29|2023-12-31|1970-01-01]]'",
    "timestamp": "TIMESTAMP '[[2024-01-31 12:00:00|2024-03-01|1969-12-31 23:59:59.5]]'",
    "interval": "INTERVAL [[1 DAY|36 HOUR|1 MONTH|90 SECOND|'2 yr 3 days'|'1.5 weeks'|'-02:30']]",
}
SQL_TYPES = {"int": "BIGINT", "small": "BIGINT", "float": "DOUBLE", "decimal": "DECIMAL(9, 2)"}

ANY_KIND = [
    "CASE WHEN <bool> THEN <T> ELSE <T> END",
    "CASE WHEN <bool> THEN <T> WHEN <bool> THEN <T> END",
    "CASE <A> WHEN <A> THEN <T> WHEN <A> THEN <T> ELSE <T> END",
    "coalesce(<T>, <T>, <T>)",
    "ifnull(<T>, <T>)",
    "nullif(<T>, <T>)",
    "if(<bool>, <T>, <T>)",
    "[[greatest|least]](<T>, <T>)<tidy>",
    "({'p': <T>, 'q': <A>}).p",
]

SCALARS = {
    "small": ["(<int> % 5)"],
    "int": [
        "(<int> [[+|-|*]] <int>)",
        "(<int> [[+|-|*]] <int> [[+|-|*]] <int> [[//|%]] [[3|-4|7]])",
        "(<int> [[//|%]] nullif(<int>, 0))",
        "mod(<int>, [[3|-4]])",
        "(- <int>)",
        "(<int> [[&|>>]] abs(<small>) + 1 [[&|>>]] 3)",
        "(abs(<int>) << 2 | <int>)",
        "abs(<int>)",
        "sign([[<int>|<float>|<decimal>]])",
        "[[round|trunc]](<int> * 7, [[-1|-2|1]])",
        "TRY_CAST([[<float>|<decimal>|<text>|<text>|<bool>|<int> * 9]] "
        "AS [[BIGINT|INTEGER|TINYINT|UINTEGER]])",
        "(<decimal>)::BIGINT",
        "((<int>)::HUGEINT * 4000000000000000000 // 3000000000000000001)::BIGINT",
        "[[length|ascii]](<text>)",
        "strpos(<text>, <text>)",
        "position(<text> IN (<text>))",
        f"{PART}(<moment>)",
        f"date_part('{PART}', <moment>)",
        "extract([[year|month|day|hour|minute|second|dow|doy|quarter]] FROM <moment>)",
        "extract([[year|month|day|hour|minute|second]] FROM <interval>)",
        f"[[date_diff|date_sub]]('{UNIT}', <moment>, <moment>)",
        "(<date> - <date>)",
    ],
    "float": [
        "(<float> [[+|-|*|/]] [[<float>|<int>|<decimal>]])",
        "([[<int>|<decimal>]] / <int>)",
        "(<float> % [[2|0.75|<float>]])",
        "([[<float>|<decimal>]] // nullif(<float>, 0))",
        "(- <float>)",
        "[[abs|sqrt|floor|ceil|round|trunc]](<float>)",
        "[[round|trunc]](<float> / 7, <small>::INT)",
        "round(<float>, [[1|2|-1]])",
        "[[floor|ceil]](<int>)",
        "TRY_CAST([[<text>|<int>|<decimal>|<bool>]] AS DOUBLE)",
        "((<int> / 7)::FLOAT [[*|+|/]] 3)::DOUBLE",
        "coalesce(<float>, [[<decimal>|<int>]])",
        "epoch(<moment>)",
        "extract(epoch FROM date_trunc('second', <timestamp>) - <date>)",
    ],
    "decimal": [
        "(<decimal> [[+|-]] [[<decimal>|<int>]])",
        "((<decimal>)::DECIMAL(12, 3) * [[1.5|-0.25|<small>::INT]])",
        "(<decimal> % [[1.5|2]])",
        "(- <decimal>)",
        "[[abs|floor|ceil|round|trunc]](<decimal>)",
        "[[round|trunc]](<decimal>, [[1|0|-1|4]])",
        "TRY_CAST([[<float>|<text>|<int>|<decimal>]] AS DECIMAL([[9, 2|4, 1|6, 0]]))",
        "coalesce(<decimal>, <int>)",
    ],
    "text": [
        "[[lower|upper|trim|ltrim|rtrim|reverse]](<text>)",
        "[[trim|ltrim|rtrim]](<text>, <text>)",
        "trim([[LEADING|TRAILING|BOTH]] 'a' FROM <text>)",
        "[[lpad|rpad]](<text>, <small>::INT + 2, '[[.|xö]]')",
        "[[left|right|substr|repeat]](<text>, <small>)",
        "substr(<text>, <small>, <small>)",
        "substring(<text> FROM <small> FOR <small>)",
        "split_part(<text>, '[[,| |b||ab]]', <small>)",
        "[[replace|translate]](<text>, <text>, <text>)",
        "(<text> || [[<text>|<int>|<bool>|<date>|<int> + 1]])",
        "concat(<text>, <int>, <text>)",
        "concat_ws(<text>, <text>, <date>, <text>)",
        "chr((abs(<int>) % 500 + 33)::INT)",
        f"regexp_extract(<text>, {PATTERN}[[|, 0|, 1|, 2, 'i']])",
        f"regexp_replace(<text>, {PATTERN}, '[[-|$1|$$|{{\\0}}|\\\\|]]'[[|, 'g'|, 'i'|, 'gi']])",
        "regexp_replace(<text>, '(.)(.)', '\\2$1\\1'[[|, 'g']])",
        "CAST([[<int>|<decimal>|<bool>|<date>|<timestamp>|<interval>]] AS VARCHAR)",
        # The sign of a NaN is the processor's choice.
        "replace((<float>)::VARCHAR, '-nan', 'nan')",
        "(<int> / 3)::FLOAT::VARCHAR",
        "[[dayname|monthname]](<moment>)",
        f"strftime(<moment>, {FORMAT})",
        f"((<timestamp>) AT TIME ZONE {ZONE})::VARCHAR",
        "(<timestamp>)::TIME::VARCHAR",
    ],
    "bool": [
        f"(<A> {COMPARED} <A>)",
        f"(<A> {COMPARED} <A>)",
        f"(<number> {COMPARED} <number>)",
        f"(<moment> {COMPARED} <moment>)",
        f"((<A>, <int>) {COMPARED} (<A>, <int>))",
        "(<moment> [[<|>=|=]] '2024-01-31')",
        "(<int> [[<|=]] '3')",
        "(<bool> [[AND|OR]] <bool>)",
        "(<bool> [[AND|OR]] NOT <bool> [[AND|OR]] <int> > 1)",
        "(<bool> = <int> [[IN (1, 2)|BETWEEN 0 AND 5]])",
        "(NOT <bool>)",
        "(<A> IS [[|NOT ]]NULL)",
        "(<bool> IS [[|NOT ]][[TRUE|FALSE]])",
        "(<A> [[|NOT ]]BETWEEN <A> AND <A>)",
        "(<A> [[|NOT ]]IN (<A>, <A>[[|, NULL]]))",
        "(<number> [[|NOT ]]IN (0, 1, 1.5, 2, 3, 5, 8, 13, 21, 34[[|, NULL]]))",
        "((<int>, <bool>) [[|NOT ]]IN ((1, true), (<int>, <bool>)))",
        "(<text> [[|NOT ]][[LIKE|ILIKE]] [['a%'|'%B'|'_b%'|'%a%c%'|'%\\%'|'é%'|'%'|<text>]])",
        "(<text> LIKE '%![[%|_]]%' ESCAPE '!')",
        f"(<text> [[SIMILAR TO|NOT SIMILAR TO|~|!~]] {PATTERN})",
        f"[[regexp_matches|regexp_full_match]](<text>, {PATTERN}[[|, 'i'|, 'l']])",
        "[[contains|starts_with|ends_with]](<text>, <text>)",
        "[[isnan|isinf|isfinite]](<float>)",
        "TRY_CAST([[<text>|<int>|<float>]] AS BOOLEAN)",
    ],
    "date": [
        "(<date> [[+|-]] (<int> % 400)::INT)",
        "(<timestamp>)::DATE",
        "TRY_CAST(<text> AS DATE)",
        "last_day(<moment>)",
        "make_date(2020 + <small>, abs(<small>) + 1, 28)",
    ],
    "timestamp": [
        "(<moment> [[+|-]] <interval>)",
        "(<date>)::TIMESTAMP",
        "((<moment>)::TIMESTAMPTZ [[+|-]] <interval>)::TIMESTAMP",
        f"date_trunc('{UNIT}', <moment>)",
        "TRY_CAST(<text> AS [[TIMESTAMP|TIMESTAMPTZ]])::TIMESTAMP",
        "to_timestamp(<int> % 1000 * 86400.25e0)::TIMESTAMP",
        f"((<timestamp>)::TIMESTAMPTZ AT TIME ZONE {ZONE})",
        f"try_strptime(<text>, {FORMAT})",
        f"try_strptime(strftime(<moment>, {FORMAT}), {FORMAT})",
        "strptime(strftime(<moment>, '%d.%m.%Y %H'), '%d.%m.%Y %H')",
    ],
    "interval": [
        "(<timestamp> - <moment>)",
        "(<interval> [[+|-]] <interval>)",
        "(- <interval>)",
        "(<interval> * [[<small>|0.5|1.25e0]])",
        "(<interval> / [[2|4|-8]])",
        "INTERVAL ([[<small>|<small> / 2]]) [[YEAR|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND]]",
    ],
    "rough": [
        "[[cbrt|exp|ln|log|log2|log10|sin|cos|tan|asin|acos|atan|degrees|radians]](<number>)",
        "[[power|atan2|log]](<number>, <number>)",
        "(<number> [[^|**]] <small>)",
        "(- 2 ^ <small> * pi())",
        "epoch(<interval>)",
        "(random() < 2)::DOUBLE",
    ],
}

# `<!>` may be DISTINCT, and `<order>` puts all rows in one order.
AGGREGATES = {
    "any": [
        "[[min|max]](<T>)",
        "[[first|last|any_value]](<T> ORDER BY <order>)",
        "[[arg_min|arg_max]](<T>, <unique>)",
        f"quantile_disc(<T>, {SHARE})",
    ],
    "int": ["count(*)", "count(<!><A>)", "count_if(<bool>)", "sum(<!><int>)", "sum(<bool>)"]
    + ["regr_count(<number>, <number>)"],
    "float": ["sum(<!><finite>)", "median(<!><finite>)"],
    "decimal": ["sum(<!><decimal>)"],
    "text": ["string_agg([[<text>|<int>]][[|, '-'|, '']] ORDER BY <order>)", "median(<text>)"],
    "bool": ["[[bool_and|bool_or]](<bool>)"],
    "timestamp": ["median(<moment>)", "avg(<timestamp>)"],
    "interval": ["median(<timestamp> - TIMESTAMP '2024-01-01')", "avg(INTERVAL (<int> % 99) DAY)"],
    "rough": [
        "avg(<!>[[<finite>|<int>|<decimal>]])",
        "[[sum|avg|median]](<special>)",
        "[[stddev|stddev_pop|variance|var_pop]](<!>[[<finite>|<special>]])",
        "[[covar_samp|covar_pop|corr|regr_slope|regr_intercept|regr_r2]](<finite>, <finite>)",
        f"quantile_cont([[<finite>|<special>|<int>]], {SHARE})",
    ],
}
NOT_OVER_FRAMES = {
    "any": [
        f"percentile_disc({SHARE}) WITHIN GROUP (ORDER BY <T>[[| DESC]])",
        "mode(<T> ORDER BY <order>)",
    ],
    "rough": [f"percentile_cont({SHARE}) WITHIN GROUP (ORDER BY <finite>[[| DESC]])"],
}

# These need no more than peers.
RANKS = {"int": ["[[rank|dense_rank]]()"], "float": ["[[percent_rank|cume_dist]]()"]}
# These need all rows in one order.
NEIGHBOURS = {
    "any": [
        "[[lag|lead]](<T>[[|, 2|, <small>]][[|| IGNORE NULLS]])",
        "[[lag|lead]](<T>, [[1|3]], <T>)",
        "[[first_value|last_value]](<T>[[| IGNORE NULLS]])",
        "nth_value(<T>, [[1|2|4]][[| IGNORE NULLS]])",
        "[[first|last]](<T>)",
    ],
    "int": ["row_number()", "ntile([[1|3|4|50]])", "lag(<int>, 1, [[2.5|-1.5e0]])"],
    "text": ["string_agg(<text>, '/')"],
}
