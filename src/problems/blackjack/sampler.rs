//! Simulated fitness for annealing and the genetic algorithm under any blackjack rules. The search
//! learns only what each round paid, not any exact value. Every round is played from a fresh shoe,
//! even if the game has a cut card.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. A genome lists the cells column after
//! column, and a gene is an index into the legal actions of its row.

use std::ops::Range;

use super::exact::{chance, unordered_cards};
use super::play::round;
use super::play::shoe::Shoe;
use super::rules::Rules;
use super::table::{TableAction, first_row};
use crate::model::{Alarm, Sampler};
use crate::rng::{Rng, derive};

/// Plays a round that starts with the player's `cards` against the dealer's `shown`, and returns
/// the stakes won. A zero stands for a card that is still to be drawn. The same `key` gives the
/// same random draws, and `action` reads a row of the round's column.
fn play(
    rules: &Rules,
    shown: [u8; 2],
    cards: [u8; 2],
    key: u64,
    mut action: impl FnMut(usize) -> TableAction,
) -> f64 {
    let (mut shoe, mut draws, start) = (Shoe::new(rules.decks), [0; 2], [shown, cards]);
    start.as_flattened().iter().filter(|&&card| card > 0).for_each(|&card| shoe.remove(card));
    let draw = |seat: usize| {
        draws[seat] += 1;
        let given = start[seat].get(draws[seat] - 1).copied().filter(|&card| card > 0);
        // The two seats use alternate random words, so one more card for the player does not shift
        // the dealer's.
        given.unwrap_or_else(|| shoe.draw(key, (2 * draws[seat] + seat) as u64))
    };
    rules.units(round::play(rules, draw, |_, row| action(row)))
}

/// The visible cards with which a round can start, with their cell and their chance.
#[derive(Clone, Copy)]
pub struct RoundStart {
    column: usize,
    row: usize,
    /// The dealer's cards. The second is zero if it is face down.
    shown: [u8; 2],
    cards: [u8; 2],
    chance: f64,
}

impl RoundStart {
    /// Returns the chance of this start from the shoe of the `rules`.
    fn chance_in(&self, rules: &Rules) -> f64 {
        let (mut shoe, mut in_shoe) = (Shoe::new(rules.decks), self.chance);
        for card in self.shown.into_iter().chain(self.cards).filter(|&card| card > 0) {
            in_shoe *= shoe.chance(card) / chance(card);
            shoe.remove(card);
        }
        in_shoe
    }
}

/// Lists all starts, with their chances from an infinite deck.
pub fn starts(rules: &Rules) -> Vec<RoundStart> {
    let shown: Vec<([u8; 2], f64)> = match rules.both_cards_up {
        true => unordered_cards().collect(),
        false => (1..=10).map(|up| ([up, 0], chance(up))).collect(),
    };
    let against = |(shown, weight): ([u8; 2], f64)| {
        let column = rules.column(shown[0], shown[1]);
        unordered_cards().map(move |(cards, chance_of_cards)| RoundStart {
            column,
            row: first_row(rules, cards),
            shown,
            cards,
            chance: weight * chance_of_cards,
        })
    };
    shown.into_iter().flat_map(against).collect()
}

/// Estimates the expected gain from putting `action` in one cell of a column that has `actions`.
///
/// Both versions play the same `hands` rounds. Half of the rounds start in that cell, if any can.
/// The others start elsewhere in the column, and may reach the cell later.
pub fn gain_of_change(
    rules: &Rules,
    starts: &[RoundStart],
    actions: &[TableAction],
    (column, row, action): (usize, usize, TableAction),
    hands: u64,
    rng: &mut Rng,
) -> f64 {
    let (direct, later): (Vec<&RoundStart>, Vec<&RoundStart>) =
        starts.iter().filter(|start| start.column == column).partition(|start| start.row == row);
    let round_counts = if direct.is_empty() { [0, hands] } else { [hands.div_ceil(2), hands / 2] };
    let mut gain = 0.0;
    for (starts, rounds) in [direct, later].iter().zip(round_counts) {
        for _ in 0..rounds {
            let (start, key, mut reads_cell) = (starts[rng.below(starts.len())], rng.word(), false);
            let old = play(rules, start.shown, start.cards, key, |read| {
                reads_cell |= read == row;
                actions[read]
            });
            // A round that never reads the cell goes the same way in both versions.
            if reads_cell {
                let new = play(rules, start.shown, start.cards, key, |read| {
                    if read == row { action } else { actions[read] }
                });
                // The starts are drawn uniformly, so each is weighted by its real chance over the
                // chance of drawing it.
                gain += (new - old) * start.chance * starts.len() as f64 / rounds as f64;
            }
        }
    }
    gain
}

/// Divides `hands` in proportion to `weights`, by systematic sampling.
pub fn apportion(weights: &[f64], hands: u64, rng: &mut Rng) -> Vec<u64> {
    let scale = hands as f64 / weights.iter().sum::<f64>();
    let (mut edge, mut dealt) = (rng.unit(), 0);
    let share = |weight: &f64| {
        edge += weight * scale;
        let count = (edge as u64).min(hands) - dealt;
        dealt += count;
        count
    };
    weights.iter().map(share).collect()
}

/// Scores a population by its losses in each column. Individuals are taken in groups of 64, and a
/// round is played once for all in a group that agree on the cells that the round reads.
#[derive(Clone)]
pub struct RoundSampler {
    pub rules: Rules,
    /// The actions that the genes of each row stand for.
    pub legal: Vec<Vec<TableAction>>,
    pub starts: Vec<RoundStart>,
    /// Whether most rounds start at decisions on which the population disagrees. Otherwise they
    /// start as often as they are dealt.
    pub contested: bool,
}

impl Sampler<u8> for RoundSampler {
    fn parts(&self) -> Vec<Range<usize>> {
        let rows = self.rules.rows();
        (0..self.rules.columns()).map(|column| column * rows..(column + 1) * rows).collect()
    }

    fn mean_costs(
        &self,
        genomes: &[&[u8]],
        hands: u64,
        rng: &mut Rng,
        alarm: Alarm<'_>,
    ) -> Option<Vec<f64>> {
        let mut as_dealt = Self { contested: false, ..self.clone() };
        as_dealt.starts.iter_mut().for_each(|start| start.chance = start.chance_in(&self.rules));
        let totals = as_dealt.total_costs(genomes, hands, rng, alarm)?;
        Some(totals.iter().map(|total| total / hands as f64).collect())
    }

    fn judge(
        &mut self,
        genomes: &[&[u8]],
        hands: u64,
        rng: &mut Rng,
        costs: &mut [Vec<f64>],
        alarm: Alarm<'_>,
    ) -> Option<()> {
        let rows = self.rules.rows();
        let weight = |start: &RoundStart| {
            let mut votes = [0.0; TableAction::ALL.len()];
            genomes.iter().for_each(|genome| {
                votes[usize::from(genome[start.column * rows + start.row])] += 1.0
            });
            // This is the chance that two random individuals have the same gene in the cell.
            let agreement: f64 = votes.iter().map(|votes| votes * votes).sum::<f64>()
                / (genomes.len() * genomes.len()) as f64;
            // The 0.02 above 1 leaves some rounds for a cell on which all agree.
            if self.contested { start.chance.sqrt() * (1.02 - agreement) } else { start.chance }
        };
        let counts = apportion(&self.starts.iter().map(weight).collect::<Vec<_>>(), hands, rng);
        let seed = rng.word();
        costs.iter_mut().for_each(|costs| costs.fill(0.0));
        for (group, genomes) in genomes.chunks(64).enumerate() {
            // For each cell and gene, a bit for each individual that has it.
            let mut holders = vec![[0u64; TableAction::ALL.len()]; genomes[0].len()];
            for (individual, genome) in genomes.iter().enumerate() {
                holders
                    .iter_mut()
                    .zip(*genome)
                    .for_each(|(cell, &gene)| cell[usize::from(gene)] |= 1 << individual);
            }
            let rounds = self
                .starts
                .iter()
                .zip(&counts)
                .flat_map(|(start, &count)| (0..count).map(move |_| start));
            for (start, number) in rounds.zip(0..) {
                if number % Alarm::STRIDE == 0 && alarm.should_stop() {
                    return None;
                }
                let costs = &mut costs[start.column][64 * group..];
                // Play the round for the first individual still waiting. `alike` narrows to those
                // with the same genes in every cell that is read, who all get that payoff.
                let mut waiting = u64::MAX >> (64 - genomes.len());
                while waiting != 0 {
                    let (genome, mut alike) = (genomes[waiting.trailing_zeros() as usize], waiting);
                    let paid =
                        play(&self.rules, start.shown, start.cards, derive(seed, number), |row| {
                            let gene = usize::from(genome[start.column * rows + row]);
                            alike &= holders[start.column * rows + row][gene];
                            self.legal[row][gene]
                        });
                    waiting ^= alike;
                    while alike != 0 {
                        costs[alike.trailing_zeros() as usize] -= paid;
                        alike &= alike - 1;
                    }
                }
            }
        }
        Some(())
    }
}
