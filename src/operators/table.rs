//! Crossovers for a genome of bytes that are independent decisions, such as the entries of a
//! blackjack strategy table. Each fills `child`, and every gene keeps its position.

use crate::rng::Rng;

/// Takes each gene from a random parent. One random word decides 64 genes.
pub fn uniform_crossover([first, second]: [&[u8]; 2], child: &mut [u8], rng: &mut Rng) {
    for ((child, first), second) in
        child.chunks_mut(64).zip(first.chunks(64)).zip(second.chunks(64))
    {
        let coins = rng.word();
        for (place, gene) in child.iter_mut().enumerate() {
            // This mask is all ones or all zeros, which avoids an unpredictable branch.
            let from_second = ((coins >> place) as u8 & 1).wrapping_neg();
            *gene = (first[place] & !from_second) | (second[place] & from_second);
        }
    }
}

/// Takes each block of `length` genes from a random parent.
pub fn block_crossover(parents: [&[u8]; 2], length: usize, child: &mut [u8], rng: &mut Rng) {
    for (index, block) in child.chunks_mut(length).enumerate() {
        block.copy_from_slice(&parents[rng.below(2)][index * length..][..block.len()]);
    }
}

/// Takes the genes before a random cut from the first parent, and the rest from the second.
pub fn one_point_crossover([first, second]: [&[u8]; 2], child: &mut [u8], rng: &mut Rng) {
    let cut = rng.below(child.len() + 1);
    child[..cut].copy_from_slice(&first[..cut]);
    child[cut..].copy_from_slice(&second[cut..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_gene_comes_from_a_parent_at_the_same_place() {
        let first: Vec<u8> = (0..100).collect();
        let second: Vec<u8> = (100..200).collect();
        let parents = [&first[..], &second[..]];
        let mut children = [[0; 100]; 3];
        let rng = &mut Rng::new(3);
        uniform_crossover(parents, &mut children[0], rng);
        block_crossover(parents, 7, &mut children[1], rng);
        one_point_crossover(parents, &mut children[2], rng);
        for child in children {
            assert!(child.iter().zip(&first).all(|(gene, place)| gene % 100 == *place));
            assert!(child != first[..] && child != second[..]);
        }
    }
}
