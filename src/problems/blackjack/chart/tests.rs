//! Charts in the forms that people write.

use proptest::prelude::*;

use super::*;
use crate::problems::blackjack::tests::{game, games};

/// Basic strategy's plain chart, with `header`, and with each label and cell rewritten.
fn rewritten(
    header: &str,
    delimiter: &str,
    label: fn(&str, &str) -> Option<String>,
    cell: fn(&str) -> &str,
) -> String {
    let game = game("casino", &[]);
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

/// `16`, `A7` and `88`, without the rows whose play is obvious.
fn by_cards(kind: &str, value: &str) -> Option<String> {
    let number = value.parse().unwrap_or(0);
    match kind {
        "hard" => (5..=18).contains(&number).then(|| value.to_owned()),
        "soft" => (13..=20).contains(&number).then(|| format!("A{}", number - 11)),
        _ => Some(value.repeat(2)),
    }
}

fn load(text: &str, legend: &str) -> Result<bool, String> {
    let game = game("casino", &[]);
    read(&game, "c.csv", text.as_bytes(), legend).map(|table| game.mistakes(&table).is_empty())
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
    let header = "hand,2,3,4,5,6,7,8,9,10,A";
    let private = rewritten(header, ",", by_cards, |cell| if cell == "Ds" { "B" } else { cell });
    assert!(load(&private, "").unwrap_err().contains("column `3` has `B`"));
    assert_eq!(load(&private, "B=Ds"), Ok(true));
    let prefixed = rewritten(
        header,
        ",",
        |kind, value| {
            Some(format!("{}{}", if kind == "hard" { "h" } else { "s" }, value.replace('A', "11")))
        },
        |cell| cell,
    );
    assert!(load(&prefixed, "").unwrap_err().contains("s=pair"));
    assert!(load(&private[header.len()..], "").unwrap_err().contains("add that header"));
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
        prop_assert_eq!(read(&game, "c.csv", to_csv(&game, &table).as_bytes(), ""), Ok(table));
    }
}
