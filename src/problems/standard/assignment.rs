//! Solves the linear assignment problem. Branch and bound uses it for lower bounds on the
//! asymmetric TSP and on the QAP.

/// The cost of an optimal assignment, and the dual variables ("prices") that prove it optimal.
/// Every entry of the matrix is at least its row's price plus its column's price, and the chosen
/// entries equal that sum.
pub struct LinearAssignment {
    pub cost: i64,
    pub row_prices: Vec<i64>,
    pub column_prices: Vec<i64>,
}

/// Finds the least sum of entries, one from each row and each column, of the square matrix `costs`,
/// which is stored row by row. It uses the Hungarian method with shortest augmenting paths.
pub fn cheapest_assignment(costs: &[i64], size: usize) -> LinearAssignment {
    let (mut row_prices, mut column_prices) = (vec![0; size], vec![0; size]);
    // The row that is assigned to each column so far.
    let mut owners: Vec<Option<usize>> = vec![None; size];
    let (mut slack, mut is_reached) = (vec![0; size], vec![false; size]);
    // The previous column on the shortest path to each column, or `None` at the path's start.
    let mut before: Vec<Option<usize>> = vec![None; size];
    for start in 0..size {
        slack.fill(i64::MAX);
        is_reached.fill(false);
        let (mut row, mut last) = (start, None);
        loop {
            let mut nearest: Option<usize> = None;
            for column in (0..size).filter(|&column| !is_reached[column]) {
                let reduced = costs[row * size + column] - row_prices[row] - column_prices[column];
                if reduced < slack[column] {
                    (slack[column], before[column]) = (reduced, last);
                }
                if nearest.is_none_or(|nearest| slack[column] < slack[nearest]) {
                    nearest = Some(column);
                }
            }
            let nearest = nearest.expect("some column has no owner yet");
            let step = slack[nearest];
            row_prices[start] += step;
            for column in 0..size {
                match owners[column].filter(|_| is_reached[column]) {
                    Some(owner) => {
                        row_prices[owner] += step;
                        column_prices[column] -= step;
                    }
                    None => slack[column] -= step,
                }
            }
            (is_reached[nearest], last) = (true, Some(nearest));
            match owners[nearest] {
                Some(owner) => row = owner,
                None => break,
            }
        }
        // Augment: each column on the path takes over the row of the column before it.
        while let Some(column) = last {
            last = before[column];
            owners[column] = last.map_or(Some(start), |earlier| owners[earlier]);
        }
    }
    let cost = row_prices.iter().chain(&column_prices).sum();
    LinearAssignment { cost, row_prices, column_prices }
}
