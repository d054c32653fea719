//! Finding "done", "verified" and "reproduced", unless they are denied or only foreseen.

use dda_record::guard::Settings;

/// English, Spanish and Chinese.
const CLAIMS: &str = "done verified reproduced \
    hecho hecha listo lista terminado terminada completado completada terminé \
    verificado verificada verificados verificadas verifiqué reproducido reproducida reproducidos reproducidas reproduje \
    完成 搞定 已验证 验证通过 验证成功 验证过 已核实 已复现 复现成功 复现了 已重现 已驗證 驗證通過 已重現 已復現";
/// Before a claim, in its clause.
const NEGATIONS: &str = "not n't never no nothing none neither nor cannot without be being once when if until before unless whether \
    almost nearly what get \
    sin nunca nada ni ningún ninguna cuando si hasta vez ser será serán estará esté casi \
    未 没 沒 不 无法 無法 如果 等 待 将 將 会 會 需要 即将";
/// Phrases in which a word claims nothing.
const IDIOMS: [&str; 9] = [
    "de hecho",
    "el hecho",
    "la lista",
    "una lista",
    "lista de",
    "well done",
    "完成后",
    "完成後",
    "完成率",
];
const CLAUSE_ENDS: [&str; 8] = [",", ":", "，", "：", " but ", " pero ", "但", " — "];

/// Where `word` begins in `text`. Chinese has no spaces, and `n't` is only ever an ending.
pub fn find(text: &str, word: &str) -> Option<usize> {
    let is_latin = |c: char| c == '-' || c == '_' || (c.is_alphabetic() && c < '\u{2e80}');
    let stands_alone = |at: &usize| {
        let (before, after) =
            (text[..*at].chars().next_back(), text[at + word.len()..].chars().next());
        !word.contains(is_latin)
            || (!after.is_some_and(is_latin)
                && (word.contains('\'') || !before.is_some_and(is_latin)))
    };
    text.match_indices(word).map(|(at, _)| at).find(stands_alone)
}

/// The first word in `sentence` that claims the work to be done.
pub fn claimed(sentence: &str, settings: &Settings) -> Option<String> {
    let with_own = |known: &'static str, own: &[String]| -> Vec<String> {
        let words = known.split_whitespace().chain(own.iter().map(|word| word.trim()));
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (claims, negations) =
        (with_own(CLAIMS, &settings.claim_words), with_own(NEGATIONS, &settings.negations));
    // In capitals it is the kind of an approval.
    let text = sentence.replace("VERIFIED by", "").to_lowercase().replace('’', "'");
    let text = IDIOMS.iter().fold(text, |text, idiom| text.replace(idiom, " "));
    let text = CLAUSE_ENDS.iter().fold(text, |text, end| text.replace(end, "\n"));
    text.lines()
        .find_map(|clause| {
            claims.iter().find(|word| {
                find(clause, word).is_some_and(|at| {
                    negations.iter().all(|negation| find(&clause[..at], negation).is_none())
                })
            })
        })
        .cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_told_from_its_denial() {
        let settings = Settings::default();
        for claim in [
            "Done.",
            "All done!",
            "I verified the result.",
            "No errors, and the figure was reproduced.",
            "I did not rerun it, but it is verified.",
            "Listo, el análisis está verificado.",
            "El resultado fue reproducido.",
            "分析已完成。",
            "结果已验证",
            "没有错误，已复现。",
        ] {
            assert!(claimed(claim, &settings).is_some(), "{claim}");
        }
        for none in [
            "It is not verified yet.",
            "I haven’t reproduced it.",
            "The figure is unverified and the plan abandoned.",
            "Once that is done, I will lock.",
            "It has to be verified by a reviewer.",
            "The plan is VERIFIED by lead.",
            "Here is what I have done so far:",
            "Todavía no está verificado.",
            "De hecho, falta la lista de fuentes.",
            "尚未完成。",
            "还没有验证通过",
            "完成后我会告诉你。",
        ] {
            assert_eq!(claimed(none, &settings), None, "{none}");
        }
    }

    #[test]
    fn the_config_adds_a_language() {
        let settings = Settings {
            claim_words: vec!["Überprüft".into()],
            negations: vec!["nicht".into()],
            ..Settings::default()
        };
        assert_eq!(claimed("Alles überprüft.", &settings).as_deref(), Some("überprüft"));
        assert_eq!(claimed("Noch nicht überprüft.", &settings), None);
    }
}
