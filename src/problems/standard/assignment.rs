//! The linear assignment problem, which bounds both the asymmetric TSP and the QAP.

/// No entry is below the price of its row and that of its column together, and those that are
/// chosen equal them.
pub struct Assignment {
    pub cost: i64,
    pub row_prices: Vec<i64>,
    pub column_prices: Vec<i64>,
}

/// The least sum of one entry from each row and each column of a square matrix, by the Hungarian
/// method with shortest augmenting paths.
pub fn cheapest_assignment(costs: &[i64], size: usize) -> Assignment {
    let (mut row_prices, mut column_prices) = (vec![0; size], vec![0; size]);
    let mut owners: Vec<Option<usize>> = vec![None; size];
    let (mut slack, mut is_reached) = (vec![0; size], vec![false; size]);
    // The column from which the path comes to each one; `None` at its start.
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
        while let Some(column) = last {
            last = before[column];
            owners[column] = last.map_or(Some(start), |earlier| owners[earlier]);
        }
    }
    let cost = row_prices.iter().chain(&column_prices).sum();
    Assignment { cost, row_prices, column_prices }
}
