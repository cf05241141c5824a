//! Stores many short lists in one allocation, like the rows of a compressed sparse matrix. The
//! problems use it for adjacency lists, clauses and cycles.

/// A sequence of lists, numbered from 0.
pub struct Lists<T = u32> {
    /// List `i` is `items[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// Builds `count` lists from pairs of a list's number and an item. The items of each list keep
    /// the order of `pairs`.
    pub fn group(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        pairs.clone().for_each(|(list, _)| starts[list as usize + 1] += 1);
        for list in 0..count {
            starts[list + 1] += starts[list];
        }
        // The next free index of each list.
        let mut ends = starts.clone();
        let mut items = vec![T::default(); starts[count] as usize];
        for (list, item) in pairs {
            items[ends[list as usize] as usize] = item;
            ends[list as usize] += 1;
        }
        Self { starts, items }
    }

    pub fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    pub fn push(&mut self, list: &[T]) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Returns the number of items in all lists together.
    pub fn total(&self) -> usize {
        self.items.len()
    }

    /// Returns the items of list number `list`.
    #[inline]
    pub fn of(&self, list: u32) -> &[T] {
        &self.items[self.starts[list as usize] as usize..self.starts[list as usize + 1] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> + Clone {
        self.starts.windows(2).map(|ends| &self.items[ends[0] as usize..ends[1] as usize])
    }
}
