//! The rules of a blackjack game: their parameters and presets in an experiment file, and what they
//! allow and pay. The simulators and the exact evaluators all take the rules from here.
//!
//! A card is its value from 1 (an ace) to 10, and a *natural* is a 21 of the first two cards. A
//! *cut card* marks how far the shoe is dealt before it is shuffled. The rules also fix the shape
//! of a strategy table, which has a *row* for each hand of the player and a *column* for each card
//! or hand that the dealer can show.

use std::fmt;

use super::hand::{COLUMNS, Hand, ROWS};
use crate::model::{Invalid, Kind, Param, Params};

const PRESETS: &[&str] = &["open-hands", "gymnasium", "sutton-barto", "casino", "double-exposure"];
/// The values of `split_hands` that allow splitting.
const SPLITTING: &[&str] = &["2", "3", "4"];

/// Whose two-card 21 beats a drawn 21.
#[derive(Clone, Copy, PartialEq)]
pub enum Naturals {
    Neither,
    Player,
    Both,
}

#[derive(Clone, PartialEq)]
pub struct Rules {
    /// The number of decks, or zero for an infinite deck.
    pub decks: u8,
    /// The share of the shoe before the cut card; zero to shuffle before every hand.
    pub penetration: f64,
    pub dealer_hits_soft_17: bool,
    pub both_cards_up: bool,
    /// Whether a dealer's natural ends the round before the player acts.
    pub natural_is_shown: bool,
    pub naturals: Naturals,
    /// The stakes that a player's natural wins.
    pub natural_pays: f64,
    /// What a tie pays in stakes: -1, 0 or 1.
    pub tie: i8,
    /// Whether a tie between two naturals loses (-1), pushes (0) or wins as a natural (1).
    pub tied_natural: i8,
    /// A bit for each row that may double.
    pub doubles: u32,
    pub double_after_split: bool,
    /// The most hands that splitting may make.
    pub split_hands: u8,
    pub resplit_aces: bool,
    pub hit_split_aces: bool,
    pub surrender: bool,
}

/// What a round pays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payoff {
    /// A gain or loss in half stakes, since a surrender loses half.
    Halves(i8),
    /// A winning natural, which pays `natural_pays`.
    Natural,
}

/// The dealer's result for a natural. Any other result is the total, or zero for a bust.
pub const DEALER_NATURAL: u8 = 22;

impl Rules {
    /// Declares the parameters. A key has one general declaration, and one more for each preset
    /// that gives it another default. A key does not apply where the other rules make it
    /// meaningless.
    pub fn params() -> Vec<Param> {
        let outcomes = || Kind::Choice(&["push", "lose", "win"]);
        let doubles = Kind::Choice(&["none", "any", "10-11", "9-11", "9-11-and-soft-19-20"]);
        let with_naturals = |param: Param| param.when("naturals", &["player", "both"]);
        let general = [
            Param::new("decks", Kind::IntOr(1, 8, "infinite"), "decks in the shoe")
                .default("infinite"),
            Param::new(
                "penetration",
                Kind::Float(0.0, 0.9),
                "the share dealt before a shuffle; 0 for every hand",
            )
            .default(0.0)
            .when("decks", &["1", "2", "3", "4", "5", "6", "7", "8"]),
            Param::new(
                "dealer_hits_soft_17",
                Kind::Bool,
                "the dealer hits soft 17 instead of standing",
            )
            .default(false),
            Param::new("dealer_cards_up", Kind::Int(1, 2), "dealer cards that the player sees")
                .default(1),
            Param::new("ties", outcomes(), "what equal totals do for the player").default("push"),
            Param::new(
                "naturals",
                Kind::Choice(&["both", "player", "neither"]),
                "whose natural beats a drawn 21",
            )
            .default("both"),
            with_naturals(
                Param::new("natural_pays", Kind::Float(0.0, 10.0), "stakes won by a natural")
                    .default(1.0),
            ),
            with_naturals(
                Param::new("tied_natural", outcomes(), "what two naturals do for the player")
                    .default("push"),
            ),
            Param::new(
                "peek",
                Kind::Bool,
                "the dealer checks for a natural before the player acts",
            )
            .default(false)
            .when("dealer_cards_up", &["1"])
            .when("naturals", &["both"]),
            Param::new("double", doubles, "the two-card hands that may double").default("none"),
            Param::new("split_hands", Kind::Int(1, 4), "the most hands from splitting; 1 for none")
                .default(1),
            Param::new("double_after_split", Kind::Bool, "a split hand may double")
                .default(true)
                .when("double", &["any", "10-11", "9-11", "9-11-and-soft-19-20"])
                .when("split_hands", SPLITTING),
            Param::new("resplit_aces", Kind::Bool, "split aces may split again")
                .default(false)
                .when("split_hands", &["3", "4"]),
            Param::new(
                "hit_split_aces",
                Kind::Bool,
                "split aces may hit; otherwise each gets one card",
            )
            .default(false)
            .when("split_hands", SPLITTING),
            Param::new("surrender", Kind::Choice(&["none", "late"]), "giving up half the stake")
                .default("none"),
        ];
        let casino = |param: Param| param.when("rules", &["casino"]);
        let exposure = |param: Param| param.when("rules", &["double-exposure"]);
        let open = |param: Param| param.when("rules", &["open-hands", "double-exposure"]);
        let presets = vec![
            Param::new("rules", Kind::Choice(PRESETS), "the preset that the other keys override")
                .default("open-hands"),
            open(Param::default_for("dealer_cards_up", 2)),
            open(Param::default_for("ties", "lose")),
            Param::default_for("naturals", "neither").when("rules", &["open-hands"]),
            Param::default_for("naturals", "player").when("rules", &["gymnasium"]),
            casino(Param::default_for("decks", 6)),
            casino(Param::default_for("natural_pays", 1.5)),
            casino(Param::default_for("peek", true)),
            casino(Param::default_for("double", "any")),
            casino(Param::default_for("split_hands", 4)),
            exposure(Param::default_for("decks", 8)),
            exposure(Param::default_for("tied_natural", "win")),
            exposure(Param::default_for("double", "9-11-and-soft-19-20")),
            exposure(Param::default_for("split_hands", 2)),
        ];
        Param::merge(presets, general)
    }

    pub fn new(params: &Params) -> Result<Self, Invalid> {
        let pays = |key| match params.text(key) {
            Some("lose") => -1,
            Some("win") => 1,
            _ => 0,
        };
        let naturals = match params.text("naturals") {
            Some("both") => Naturals::Both,
            Some("player") => Naturals::Player,
            _ => Naturals::Neither,
        };
        let may_double = |hand: Hand| match (params.text("double"), hand.is_soft(), hand.total()) {
            (Some("any"), ..)
            | (Some("10-11"), false, 10..=11)
            | (Some("9-11" | "9-11-and-soft-19-20"), false, 9..=11)
            | (Some("9-11-and-soft-19-20"), true, 19..=20) => 1,
            _ => 0,
        };
        let both_cards_up = params.count("dealer_cards_up") != Some(1);
        let rules = Self {
            // The word "infinite" is not a count, and so becomes zero.
            decks: params.count("decks").unwrap_or(0) as u8,
            penetration: params.number("penetration").unwrap_or(0.0),
            dealer_hits_soft_17: params.flag("dealer_hits_soft_17"),
            both_cards_up,
            natural_is_shown: naturals == Naturals::Both && (both_cards_up || params.flag("peek")),
            naturals,
            natural_pays: params.number("natural_pays").unwrap_or(1.0),
            tie: pays("ties"),
            tied_natural: pays("tied_natural"),
            doubles: (0..ROWS).map(|row| may_double(Hand::of_row(row)) << row).sum(),
            double_after_split: params.flag("double_after_split"),
            split_hands: params.count("split_hands").unwrap_or(1) as u8,
            resplit_aces: params.flag("resplit_aces"),
            hit_split_aces: params.flag("hit_split_aces"),
            surrender: params.text("surrender") == Some("late"),
        };
        if rules.surrender && !rules.natural_is_shown && !both_cards_up {
            let message = "late surrender comes after the dealer has checked for a natural; set \
                           peek = true and naturals = \"both\"";
            return Err(Invalid::new("surrender", message));
        }
        Ok(rules)
    }

    /// Returns whether the player can neither double, split nor surrender.
    pub fn is_hit_or_stand(&self) -> bool {
        self.doubles == 0 && self.split_hands == 1 && !self.surrender
    }

    /// Returns whether these are the rules of the `open-hands` preset, which has faster code.
    pub fn is_open_hands(&self) -> bool {
        let is_open_dealer = self.both_cards_up && !self.dealer_hits_soft_17;
        self.decks == 0
            && is_open_dealer
            && self.naturals == Naturals::Neither
            && self.tie < 0
            && self.is_hit_or_stand()
    }

    pub fn columns(&self) -> usize {
        if self.both_cards_up { COLUMNS } else { 10 }
    }

    /// Returns the number of rows: the totals, and if splitting is allowed the pairs of 2 to 10 and
    /// of aces.
    pub fn rows(&self) -> usize {
        ROWS + if self.split_hands > 1 { 10 } else { 0 }
    }

    /// Returns the column for the dealer's two cards. `hole` counts only if both cards are up.
    #[inline]
    pub fn column(&self, up: u8, hole: u8) -> usize {
        if self.both_cards_up { Hand::of(up, hole).column() } else { rank_place(up) }
    }

    pub fn may_double(&self, hand: Hand, after_split: bool) -> bool {
        self.doubles >> hand.row() & 1 == 1 && (!after_split || self.double_after_split)
    }

    /// Returns whether a pair of `card` may be split when the player has `hands` hands.
    pub fn may_split(&self, card: u8, hands: u8) -> bool {
        let resplits_aces = card == 1 && hands != 1;
        hands < self.split_hands && (!resplits_aces || self.resplit_aces)
    }

    #[inline]
    pub fn dealer_draws(&self, hand: Hand) -> bool {
        hand.total() < 17 || self.dealer_hits_soft_17 && hand.total() == 17 && hand.is_soft()
    }

    /// Returns whether these first two cards are a natural. They never are if naturals do not
    /// count.
    pub fn is_natural(&self, first: u8, second: u8) -> bool {
        self.naturals != Naturals::Neither && Hand::of(first, second).total() == 21
    }

    /// Returns the stakes that the player's `total` (zero for a bust) wins against the dealer's
    /// result.
    #[inline]
    pub fn settle(&self, total: u8, dealer: u8) -> i8 {
        // A dealer's natural is coded as 22, which beats every total. Unless the rules count it, it
        // is an ordinary 21.
        let dealer = if self.naturals == Naturals::Both { dealer } else { dealer.min(21) };
        if total == 0 || total < dealer {
            -1
        } else if total == dealer {
            self.tie
        } else {
            1
        }
    }

    /// Returns what a player's natural pays against the dealer's result.
    pub fn settle_natural(&self, dealer: u8) -> Payoff {
        // A tie that wins is paid like any other winning natural.
        let tied = dealer == DEALER_NATURAL && self.tied_natural < 1;
        if tied { Payoff::Halves(2 * self.tied_natural) } else { Payoff::Natural }
    }

    /// Converts a payoff to stakes.
    pub fn units(&self, payoff: Payoff) -> f64 {
        match payoff {
            Payoff::Halves(halves) => f64::from(halves) / 2.0,
            Payoff::Natural => self.natural_pays,
        }
    }
}

/// Returns a card's place, from 0, in the order 2 to 10, ace.
#[inline]
pub fn rank_place(card: u8) -> usize {
    usize::from((card + 8) % 10)
}

/// Returns the card at `place` in the order 2 to 10, ace.
pub fn card_at(place: usize) -> u8 {
    (place as u8 + 1) % 10 + 1
}

/// Writes the rules in full. The text is part of every trial's id, so it must not change.
impl fmt::Display for Rules {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_open_hands() {
            return out.write_str("open-hands;infinite");
        }
        let Self {
            decks, penetration, natural_pays, tie, tied_natural, doubles, split_hands, ..
        } = self;
        let flags = [
            self.dealer_hits_soft_17,
            self.both_cards_up,
            self.natural_is_shown,
            self.double_after_split,
            self.resplit_aces,
            self.hit_split_aces,
            self.surrender,
        ];
        let flags =
            flags.into_iter().fold(self.naturals as u32, |bits, flag| bits << 1 | u32::from(flag));
        write!(
            out,
            "{decks};{penetration};{natural_pays};{tie};{tied_natural};{doubles};{split_hands};\
             {flags}"
        )
    }
}
