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
    // The least reduced cost (an entry minus both its prices) from a reached row to each column,
    // and whether the search has reached that column.
    let (mut slack, mut is_reached) = (vec![0; size], vec![false; size]);
    // The previous column on the shortest path to each column, or `None` at the path's start.
    let mut previous_column: Vec<Option<usize>> = vec![None; size];
    // The rows are assigned one by one. Each searches, as in Dijkstra's algorithm, for the cheapest
    // chain of reassignments that ends in a column without an owner.
    for new_row in 0..size {
        slack.fill(i64::MAX);
        is_reached.fill(false);
        let (mut row, mut last_column) = (new_row, None);
        loop {
            let mut nearest: Option<usize> = None;
            for column in (0..size).filter(|&column| !is_reached[column]) {
                let reduced = costs[row * size + column] - row_prices[row] - column_prices[column];
                if reduced < slack[column] {
                    (slack[column], previous_column[column]) = (reduced, last_column);
                }
                if nearest.is_none_or(|nearest| slack[column] < slack[nearest]) {
                    nearest = Some(column);
                }
            }
            let nearest = nearest.expect("some column has no owner yet");
            // Shifting the prices by `step` brings the nearest column's reduced cost to 0, and
            // keeps that of every assigned entry at 0.
            let step = slack[nearest];
            row_prices[new_row] += step;
            for column in 0..size {
                match owners[column].filter(|_| is_reached[column]) {
                    Some(owner) => {
                        row_prices[owner] += step;
                        column_prices[column] -= step;
                    }
                    None => slack[column] -= step,
                }
            }
            (is_reached[nearest], last_column) = (true, Some(nearest));
            match owners[nearest] {
                Some(owner) => row = owner,
                None => break,
            }
        }
        // Augment: each column on the path takes over the row of the column before it.
        while let Some(column) = last_column {
            last_column = previous_column[column];
            owners[column] = last_column.map_or(Some(new_row), |earlier| owners[earlier]);
        }
    }
    let cost = row_prices.iter().chain(&column_prices).sum();
    LinearAssignment { cost, row_prices, column_prices }
}
