//! Open-hands blackjack as a plain scalar loop over a table of decisions.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const HANDS: u64 = 50_000_000;

/// A hand's total, and whether an ace in it counts 11.
type Hand = (usize, bool);

/// `table` is a `solution` of trials.csv.
pub fn hands(table: &str) -> u64 {
    let hits: Vec<Vec<bool>> =
        table.split(' ').map(|word| word.bytes().map(|letter| letter == b'H').collect()).collect();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut draw = |(total, soft): Hand| -> Hand {
        let card = rng.random_range(1..=13u32).min(10) as usize;
        let (total, soft) =
            if card == 1 && total <= 10 { (total + 11, true) } else { (total + card, soft) };
        if total > 21 && soft { (total - 10, false) } else { (total, soft) }
    };
    let mut wins = 0u64;
    for _ in 0..HANDS {
        let (mut dealer, mut player) = (draw((0, false)), draw((0, false)));
        (dealer, player) = (draw(dealer), draw(player));
        let column = &hits[if dealer.1 { dealer.0 + 5 } else { dealer.0 - 4 }];
        while player.0 <= 21 && column[if player.1 { player.0 + 6 } else { player.0 - 4 }] {
            player = draw(player);
        }
        while player.0 <= 21 && dealer.0 < 17 {
            dealer = draw(dealer);
        }
        wins += u64::from(player.0 <= 21 && (dealer.0 > 21 || player.0 > dealer.0));
    }
    eprintln!("win rate {}", wins as f64 / HANDS as f64);
    HANDS
}
