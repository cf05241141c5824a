//! Tests that blackjack charts load in the forms that people write, and that ambiguous ones give
//! helpful errors. Most tests rewrite the chart of basic strategy and read it back.

use proptest::prelude::*;

use super::*;
use crate::problems::blackjack::tests::{game, games};

/// Writes basic strategy's chart under `header`, with each label and cell rewritten. `label` gets
/// the kind of hand and its number, and drops the row by returning `None`.
fn rewritten(
    header: &str,
    delimiter: &str,
    label: fn(&str, &str) -> Option<String>,
    cell: fn(&str) -> &str,
) -> String {
    let game = game("casino", &[("decks", "infinite".into())]);
    let line = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        let (kind, value) = cells[0].split_once(' ')?;
        let mut actions: Vec<&str> = cells[1..].iter().map(|text| cell(text)).collect();
        if header.contains("King") {
            actions.splice(8..8, [actions[8]; 3]);
        }
        Some(format!("{}{delimiter}{}\r", label(kind, value)?, actions.join(delimiter)))
    };
    format!(
        "{header}\r{}",
        to_csv(&game, game.basic()).lines().skip(1).filter_map(line).collect::<String>()
    )
}

/// Rewrites a label in the style `16`, `A7` and `88`, and drops rows whose play is obvious.
fn by_cards(kind: &str, value: &str) -> Option<String> {
    let number = value.parse().unwrap_or(0);
    match kind {
        "hard" => (5..=18).contains(&number).then(|| value.to_owned()),
        "soft" => (13..=20).contains(&number).then(|| format!("A{}", number - 11)),
        _ => Some(value.repeat(2)),
    }
}

/// Reads a chart, and returns whether it plays as well as basic strategy in every cell.
fn load(text: &str, legend: &str) -> Result<bool, String> {
    let game = game("casino", &[("decks", "infinite".into())]);
    read_parts(&game, &[text], legend).map(|loaded| game.mistakes(&loaded.table).is_empty())
}

/// Reads `texts` as the files of the hard hands, the soft hands and the pairs, in that order.
fn read_parts(game: &Blackjack, texts: &[&str], legend: &str) -> Result<Loaded, String> {
    let mut files = Vec::new();
    for (text, kind) in texts.iter().zip(HandKind::ALL) {
        files.push(ChartFile { name: "c.csv", bytes: text.as_bytes(), kind });
    }
    read(game, &files, legend)
}

const HEADER: &str = "hand,2,3,4,5,6,7,8,9,10,A";

#[test]
fn columns_may_be_separated_by_spaces_and_pairs_answer_yes_or_no() {
    let game = game("casino", &[("decks", "infinite".into())]);
    let mut text = "# my chart\n".to_owned();
    for line in to_csv(&game, game.basic()).lines().skip(1) {
        let (label, cells) = line.split_once(',').unwrap();
        let (kind, value) = label.split_once(' ').unwrap();
        if ["hard 4", "soft 12", "pair 2"].contains(&label) {
            text += "\n#    2  3  4  5  6  7  8  9  T  A\n";
        }
        let word = |cell| match (kind, cell) {
            ("pair", "P") => "y",
            ("pair", _) => "n",
            _ => cell,
        };
        let words: Vec<&str> = cells.split(',').map(word).collect();
        text += &format!("{}{}  {}  \n", &kind[..1], value.replace("10", "T"), words.join("  "));
    }
    let text = text.replace("hT", "h10");
    assert_eq!(load(&text, ""), Ok(true), "{text}");
    assert_eq!(load(&text.replace("\nh", "\nhard "), ""), Ok(true));
    let refusal = load(&text.replace("h16  S", "h16 "), "").unwrap_err();
    assert!(refusal.contains("line 16: 10 cells under 11 headers"), "{refusal}");
}

#[test]
fn a_letter_may_follow_the_total_and_pairs_may_go_by_their_totals() {
    let label = |kind: &str, value: &str| match (kind, value.parse::<u8>()) {
        ("hard", _) => Some(value.to_owned()),
        ("soft", _) => Some(format!("{value}S")),
        (_, Ok(card)) => Some(format!("{}D", 2 * card)),
        (_, Err(_)) => Some("12DS".to_owned()),
    };
    let text = rewritten(HEADER, ",", label, |cell| cell);
    assert!(load(&text, "").unwrap_err().contains("D=pair"));
    assert_eq!(load(&text, "D=pair"), Ok(true));
}

#[test]
fn a_chart_may_come_in_three_files_or_three_sections_of_bare_numbers() {
    let game = game("casino", &[("decks", "infinite".into())]);
    let plain = to_csv(&game, game.basic());
    let rows = |kind: &str| -> String {
        let of_kind = plain.lines().filter_map(|line| line.strip_prefix(kind));
        of_kind.map(|line| format!("{line}\n")).collect()
    };
    let [hard, soft, pairs] =
        ["hard", "soft", "pair"].map(|kind| format!("{HEADER}\n{}", rows(kind)));
    let loaded = read_parts(&game, &[&hard, &soft, &pairs], "").unwrap();
    assert_eq!((&loaded.table, loaded.notes.len()), (game.basic(), 0));

    let sections = hard + &soft.replace("hand", "Soft totals") + &pairs.replace("hand", "Splits");
    assert_eq!(load(&sections, ""), Ok(true));
}

#[test]
fn without_any_pair_rows_a_pair_plays_as_its_total() {
    let game = game("casino", &[("decks", "infinite".into())]);
    let plain = to_csv(&game, game.basic());
    let without = |start: &str| -> String {
        plain.split_inclusive('\n').filter(|line| !line.starts_with(start)).collect()
    };
    let loaded = read_parts(&game, &[&without("pair")], "").unwrap();
    assert_eq!(loaded.notes, ["c.csv has no rows for pairs, so each is played as its total"]);
    let written = to_csv(&game, &loaded.table);
    let cells = |label: &str| written.lines().find_map(|line| line.strip_prefix(label)).unwrap();
    assert_eq!(cells("pair 8,"), cells("hard 16,"));
    assert_eq!(cells("pair A,"), cells("soft 12,"));
    // One row that is missing is more likely a mistake, so it is an error.
    assert!(load(&without("pair 8"), "").unwrap_err().contains("no row for pair 8"));
}

#[test]
fn the_values_of_actions_are_those_that_the_wizard_of_odds_gives_for_an_infinite_deck() {
    let game = game("casino", &[("decks", "infinite".into())]);
    let published = [
        ("10,6", "T", "stand", -0.540430),
        ("hard 16", "10", "hit", -0.539826),
        ("11", "6", "double", 0.667380),
        ("A7", "A", "stand", -0.100199),
    ];
    for (hand, dealer, choice, ev) in published {
        let (player, shown) = (player_hand(&game, hand), dealer_hand(&game, dealer));
        let values = game.move_values(&player.unwrap(), &shown.unwrap(), None);
        let found = values.iter().find(|value| value.choice.name() == choice).unwrap();
        assert!((found.ev - ev).abs() < 1e-6, "{hand} against {dealer}: {}", found.ev);
    }
}

#[test]
fn self_explaining_forms_load() {
    fn words(cell: &str) -> &str {
        ["H hit", "S Stand", "P Split", "Dh double down/hit", "Ds Double / Stand"]
            .iter()
            .find_map(|pair| pair.strip_prefix(cell)?.strip_prefix(' '))
            .unwrap()
    }
    let forms = [
        rewritten("Player;2;3;4;5;6;7;8;9;10;11", ";", by_cards, words),
        rewritten(
            "\u{feff},2,3,4,5,6,7,8,9,T,A",
            ",",
            |kind, value| by_cards(kind, value).map(|label| label.replace("1010", "\"T,T\"")),
            |cell| cell,
        ),
        rewritten(
            "x;Two;Three;Four;Five;Six;Seven;Eight;Nine;Ten;Jack;Queen;King;Ace",
            ";",
            by_cards,
            |cell| if cell == "Dh" { "d" } else { cell },
        ),
    ];
    let with_empty_column =
        forms[0].split('\r').map(|line| line.replacen(';', ";;", 1) + "\n").collect();
    for form in forms.into_iter().chain([with_empty_column]) {
        assert_eq!(load(&form, ""), Ok(true), "{form}");
    }
}

#[test]
fn an_ambiguity_is_named_and_a_legend_resolves_it() {
    let private = rewritten(HEADER, ",", by_cards, |cell| if cell == "Ds" { "B" } else { cell });
    assert!(load(&private, "").unwrap_err().contains("column `3` has `B`"));
    assert_eq!(load(&private, "B=Ds"), Ok(true));
    let prefixed = rewritten(
        HEADER,
        ",",
        |kind, value| {
            Some(format!("{}{}", if kind == "hard" { "h" } else { "s" }, value.replace('A', "11")))
        },
        |cell| cell,
    );
    assert!(load(&prefixed, "").unwrap_err().contains("s=pair"));
    assert!(load(&private[HEADER.len()..], "").unwrap_err().contains("add that header"));
    assert!(
        load(&private.replace("\r16,", "\r20,"), "B=Ds")
            .unwrap_err()
            .contains("no row for hard 16")
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(40))]

    #[test]
    fn what_is_written_reads_back((game, table) in games(0..=0)) {
        prop_assert_eq!(game.table(&table.to_string()), Some(table.clone()));
        let loaded = read_parts(&game, &[&to_csv(&game, &table)], "");
        prop_assert_eq!(loaded.map(|loaded| loaded.table), Ok(table));
    }
}
