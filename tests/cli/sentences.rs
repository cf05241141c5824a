//! Reads the findings as a person would, and checks each sentence against the CSV files.

use std::collections::{BTreeMap, BTreeSet};

use regex::{Captures, Regex};

use crate::support::{Row, Sandbox, number, row_with, unwrapped};

/// The rows of one problem, or of the rankings across problems.
struct Evidence {
    /// The rows of summary.csv, or of ranks.csv.
    solvers: Vec<Row>,
    /// The rows of comparisons.csv, or of rank_comparisons.csv.
    pairs: Vec<Row>,
    /// The metric and the solver that the current line is about.
    metric: String,
    subject: String,
}

type Check = fn(&mut Evidence, &Captures<'_>) -> bool;

/// Every sentence that the findings can have, and what must hold for it.
const SENTENCES: [(&str, Check); 30] = [
    (r"^(\S+?)(?:, the baseline,)? averages (\S+)(?: on (\S+) of \S+ (\w+?)s?)?$", |e, c| {
        let row = e.about(&c[1]);
        let covered = |noun: &str| e.figure(&row, &format!("{}_{noun}s", e.metric));
        shows(&c[2], number(&row, &e.metric))
            && c.get(3).is_none_or(|some| shows(some.as_str(), covered(&c[4])))
    }),
    (r"^(\S+?)(?:, the baseline,)? has a mean ratio of (\S+)× to the best solver", |e, c| {
        let row = e.about(&c[1]);
        shows(&c[2], number(&row, &format!("{}_ratio", e.metric)))
    }),
    (r"^(\S+?)(?:, the baseline,)? has no value$", |e, c| e.about(&c[1])[&e.metric].is_empty()),
    (r"^(\S+?)(?:, the baseline,)? succeeds in (\S+)% of its trials", |e, c| {
        shows(&c[2], 100.0 * number(&e.about(&c[1]), "success_rate"))
    }),
    (r"^(\S+?)(?:, the baseline,)? fails in (\S+) of its (\S+) trials?$", |e, c| {
        let row = e.about(&c[1]);
        shows(&c[2], number(&row, "failed")) && shows(&c[3], number(&row, "trials"))
    }),
    (
        r"^(\S+?)(?:, the baseline,)? averages (\S+) against (\S+) for (\S+), .* up to (\S+) ev",
        |e, c| {
            e.about(&c[1]);
            let pair = e.pair(&c[1], &c[4]);
            let means = if pair["a"] == c[1] { ["a_mean", "b_mean"] } else { ["b_mean", "a_mean"] };
            let quoted = [(2, means[0]), (3, means[1]), (5, "cap")];
            quoted.iter().all(|&(group, column)| shows(&c[group], number(pair, column)))
        },
    ),
    (r"^(\S+?)(?:, the baseline,)? has a mean rank of (\S+)$", |e, c| {
        shows(&c[2], number(&e.about(&c[1]), "mean_rank"))
    }),
    (r"^It is (.*)$", |e, c| e.has_verdicts(&c[1])),
    (r"^(\S+) stands first$", |e, c| {
        e.rivals(&c[1], "worse than").is_empty() && (!e.is_primary() || e.row(&c[1])["rank"] == "1")
    }),
    (r"^The verdicts form a circle, .*: (.*)$", |e, c| {
        let names: Vec<&str> =
            c[1].split(" beats ").map(|n| n.trim_end_matches(", which")).collect();
        names.windows(2).all(|pair| e.rivals(pair[0], "better than").contains(pair[1]))
    }),
    (r"^(\S+) averages better than (\S+) where both", |e, c| {
        e.metric = e.pairs[0]["metric"].clone();
        let pair = e.pair(&c[1], &c[2]);
        pair["verdict"] == "undecided"
            && e.row(&c[2])["rank"] == "1"
            && pair["note"].contains("as worst")
    }),
    (r"^no solver succeeded", |e, _| e.total("successes") == 0.0),
    (r"^(\S+) trials? failed \(", |e, c| shows(&c[1], e.total("failed"))),
    (r"^(\S+) trials? ran out of time \(", |e, c| shows(&c[1], e.total("timeouts"))),
    (r"^A trial that ends without a value", |e, _| e.noted("counted as worst") > 0),
    (r"^Of the (\S+) instances, (.*)$", |e, c| {
        let lacks = Regex::new(r"(\S+) has no value on (\d+)").unwrap();
        let all: f64 = c[1].parse().unwrap();
        lacks
            .captures_iter(&c[2])
            .all(|found| shows(&found[2], all - e.instances_with_values(e.row(&found[1]))))
    }),
    (r"^(\S+) cells have no value on some of the (\S+) instances$", |e, c| {
        let lacks = |row: &&Row| !shows(&c[2], e.instances_with_values(row));
        shows(&c[1], e.solvers.iter().filter(lacks).count() as f64)
    }),
    (r"^(\S+) has no result on (.*)$", |e, c| {
        let missing = &e.row(&c[1])["missing"];
        c[2].contains(missing.split("; ").next().unwrap()) && !missing.is_empty()
    }),
    (
        r"^A new experiment with roughly (\S+) \w+ each would decide (\S+) against (\S+) on (\w+),",
        |e, c| {
            e.metric = c[4].to_owned();
            let pair = e.pair(&c[2], &c[3]);
            let present = Regex::new(r"\d+").unwrap().find(&pair["design"]).unwrap().as_str();
            let near_the_top = [2, 3].iter().any(|&group| number(e.row(&c[group]), "rank") <= 3.0);
            near_the_top
                && shows(&c[1], present.parse::<f64>().unwrap() + number(pair, "more_needed"))
        },
    ),
    (r"^To decide (\S+) against (\S+) on (\w+), run again with the flag", |e, c| {
        e.metric = c[3].to_owned();
        e.pair(&c[1], &c[2])["verdict"] == "undecided"
    }),
    (
        r"^The same seeds serve on all instances, and the difference between (\S+) and (\S+) on (\w+)",
        |e, c| {
            e.metric = c[3].to_owned();
            let pair = e.pair(&c[1], &c[2]);
            pair["verdict"] == "undecided" && pair["design"].contains("the same seeds")
        },
    ),
    (r"^(\S+) and (\S+) are not known to have taken turns, and their (\w+) is not", |e, c| {
        e.metric = c[3].to_owned();
        e.pair(&c[1], &c[2])["verdict"] == "undecided"
    }),
    (r"^With (\S+) trials?, no winner can be shown", |e, c| {
        e.solvers.iter().all(|row| row["winner"] == "false")
            && e.pairs.iter().any(|row| row["design"].starts_with(&c[1]))
    }),
    (r"^Equivalence takes at least (\S+) trials", |e, c| {
        e.solvers.iter().any(|row| number(row, "trials") < c[1].parse().unwrap())
    }),
    (r"^The chance of a false verdict is at most 5%$", |e, _| {
        e.pairs.iter().filter(|row| row["test"] != "none").count() == 1
    }),
    (r"^A winner must beat each rival", |e, _| e.solvers.len() > 2),
    (r"^With \S+ \w+, the signed-rank test cannot show a winner", |e, _| {
        e.pairs.iter().all(|row| row["verdict"] == "undecided")
    }),
    (r"^Scale[^:]*: (.*)$", |e, c| {
        let is_relative = |row: &Row| row["scale"] == "relative";
        let tested = e.pairs.iter().any(|row| row["test"] != "none");
        !tested || c[1].contains("relative (") == e.pairs.iter().any(is_relative)
    }),
    (r"^Tests: (.*)$", |e, c| {
        let mut rows =
            e.pairs.iter().filter(|row| row.contains_key("problem") || row["metric"] == e.metric);
        c[1].contains("others in") || rows.any(|row| c[1].contains(&row["test"]))
    }),
    (r"^Holm's correction for (\S+) comparisons?", |e, c| {
        // In a large grid, not all of the pairs that count are tested.
        e.solvers.len() > 30 || shows(&c[1], e.pairs.len() as f64)
    }),
];

/// Sentences without a figure or a verdict.
const EXPLANATIONS: [&str; 10] = [
    "That takes at least",
    "If they did, give --margin",
    "Adding to this one",
    "Adding trials by hand",
    "More seeds can tell",
    "If the trials share nothing",
    "Means over different instances",
    "That counts as a tie",
    "The best cell of each",
    "Higher is better for",
];

/// Whether `shown` is `value`, rounded to the digits that it has.
fn shows(shown: &str, value: f64) -> bool {
    let digits = shown.replace(',', "");
    let (mantissa, exponent) = digits.split_once('e').unwrap_or((&digits, "0"));
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
    let last_digit: f64 =
        format!("1e{}", exponent.parse::<i32>().unwrap() - decimals).parse().unwrap();
    (digits.parse::<f64>().unwrap() - value).abs() <= 0.501 * last_digit
}

impl Evidence {
    fn row(&self, solver: &str) -> &Row {
        let is_own = |row: &&Row| {
            row["solver"] == solver && row.get("metric").is_none_or(|metric| *metric == self.metric)
        };
        self.solvers.iter().find(is_own).unwrap_or_else(|| panic!("no row of {solver}"))
    }

    fn about(&mut self, solver: &str) -> Row {
        self.subject = solver.to_owned();
        self.row(solver).clone()
    }

    fn figure(&self, row: &Row, column: &str) -> f64 {
        row[column].parse().unwrap_or(f64::NAN)
    }

    fn instances_with_values(&self, row: &Row) -> f64 {
        let column = format!("{}_instances", self.pairs[0]["metric"]);
        number(row, if row.contains_key(&column) { &column } else { "instances" })
    }

    fn total(&self, column: &str) -> f64 {
        self.solvers.iter().map(|row| number(row, column)).sum()
    }

    fn noted(&self, text: &str) -> usize {
        self.pairs.iter().filter(|row| row["note"].contains(text)).count()
    }

    fn is_primary(&self) -> bool {
        self.pairs[0]["metric"] == self.metric || !self.pairs[0].contains_key("problem")
    }

    fn pair(&self, a: &str, b: &str) -> &Row {
        let is_theirs = |row: &&Row| [[a, b], [b, a]].contains(&[&row["a"], &row["b"]]);
        self.pairs.iter().filter(|row| row["metric"] == self.metric).find(is_theirs).unwrap()
    }

    /// Finds the solvers to which `solver` stands in a `relation`, such as "better than".
    fn rivals(&self, solver: &str, relation: &str) -> BTreeSet<&str> {
        let mut rivals = BTreeSet::new();
        for row in self.pairs.iter().filter(|row| row["metric"] == self.metric) {
            for (side, other) in [("a", "b"), ("b", "a")] {
                let verdict = match relation {
                    "better than" => side,
                    "worse than" => other,
                    "equivalent to" => "equivalent",
                    "usually better than" | "usually worse than" => {
                        // Lower is better in all results that get here.
                        let column = if row.contains_key("effect") { "effect" } else { "estimate" };
                        let a_leads = self.figure(row, column) < 0.0;
                        let leads = a_leads == (side == "a");
                        if leads == (relation == "usually better than") { "split" } else { "" }
                    }
                    _ => "undecided",
                };
                if row[side] == solver && row["verdict"] == verdict {
                    rivals.insert(row[other].as_str());
                }
            }
        }
        rivals
    }

    /// `clauses` must account for every verdict of the subject.
    fn has_verdicts(&self, clauses: &str) -> bool {
        let relations = [
            "better than",
            "worse than",
            "usually better than",
            "usually worse than",
            "equivalent to",
            "not shown to differ from",
        ];
        let clauses = clauses.replace(", but not on average", "");
        let count = Regex::new(r"^(\S+) of the (\S+) others$").unwrap();
        relations.into_iter().all(|relation| {
            let rivals = self.rivals(&self.subject, relation);
            let clause = clauses.split("; it is ").find_map(|clause| clause.strip_prefix(relation));
            let Some(names) = clause.map(str::trim) else { return rivals.is_empty() };
            match count.captures(names) {
                Some(some) if ["all", "any"].contains(&&some[1]) => {
                    shows(&some[2], rivals.len() as f64)
                }
                Some(some) => shows(&some[1], rivals.len() as f64),
                None if names.contains(" other cell of ") => rivals.len() + 1 == self.solvers.len(),
                None => {
                    let names = names.replace(" and ", ", ").replace(" or ", ", ");
                    names.split(", ").collect::<BTreeSet<_>>() == rivals
                }
            }
        })
    }
}

/// Returns each title and each finding on one line, without the indented rows of tables.
fn titles_and_findings(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for block in text.split("\n\n") {
        match block.strip_prefix("- ") {
            Some(findings) => lines.extend(findings.split("\n- ").map(unwrapped)),
            None => {
                lines.extend(block.lines().filter(|line| !line.starts_with(' ')).map(str::to_owned))
            }
        }
    }
    lines
}

/// Puts each remark that several problems share back under the title of each of them.
fn with_shared_remarks_in_place(lines: Vec<String>, title: &Regex) -> Vec<String> {
    let shared = Regex::new(r"^For (.*?): (.*)$").unwrap();
    let (remarks, others): (Vec<String>, Vec<String>) =
        lines.into_iter().partition(|line| shared.is_match(line));
    let mut in_place = Vec::new();
    for line in others {
        let problem = title.captures(&line).map(|found| found[1].to_owned());
        in_place.push(line);
        let Some(problem) = problem else { continue };
        for remark in remarks.iter().filter_map(|remark| shared.captures(remark)) {
            let is_named = remark[1].split([',', ' ']).any(|name| name == problem);
            in_place.extend(
                (is_named || &remark[1] == "each problem above").then(|| remark[2].to_owned()),
            );
        }
    }
    in_place
}

/// Whoever wins on a metric has a verdict against all others; and where nobody does, none has.
fn assert_conclusion_agrees(text: &str, mut evidence: Evidence) {
    let conclusion = unwrapped(text.split("\n\n").next().unwrap());
    let feat =
        r"(?:has the \w+est (success|share of failed|\w+)|needs the fewest (\w+)|wins on (\w+))";
    let win = Regex::new(&format!(r"^(\S+) (?:usually )?{feat}")).unwrap();
    let sizes = Regex::new(r": (\S+) against (\S+), (\S+)% (less|more) .*than (\S+)$").unwrap();
    let (mut winners, mut winner) = (BTreeMap::new(), String::new());
    for sentence in conclusion.trim_end_matches('.').split(". ") {
        let metrics = if let Some(others) = sentence.strip_prefix("It also wins on ") {
            others.replace(" and ", ", ")
        } else if let Some(found) = win.captures(sentence) {
            winner = found[1].to_owned();
            found.iter().skip(2).flatten().next().unwrap().as_str().replace("share of ", "")
        } else {
            continue;
        };
        if let Some(size) = sizes.captures(sentence).filter(|size| !size[1].contains('%')) {
            let [first, other] =
                [&winner, &size[5]].map(|solver| number(evidence.row(solver), &metrics));
            let share = (first / other - 1.0) * if &size[4] == "less" { -100.0 } else { 100.0 };
            assert!(
                shows(&size[1], first) && shows(&size[2], other) && shows(&size[3], share),
                "{text}"
            );
        }
        winners.extend(metrics.split(", ").map(|metric| (metric.to_owned(), winner.clone())));
    }
    for row in &evidence.solvers {
        let primary = evidence.pairs.first().and_then(|pair| winners.get(&pair["metric"]));
        let wins_on_primary = primary == Some(&row["solver"]);
        let is_stated = !conclusion.contains("the baseline");
        assert!(!is_stated || row["winner"] == wins_on_primary.to_string(), "{row:?} in:\n{text}");
    }
    let metrics = BTreeSet::from_iter(evidence.pairs.iter().map(|row| row["metric"].clone()));
    for metric in metrics.into_iter().filter(|_| !conclusion.contains("the baseline")) {
        evidence.metric.clone_from(&metric);
        let beats_all = |solver: &&String| {
            evidence.rivals(solver, "better than").len() + 1 == evidence.solvers.len()
        };
        let winner = evidence.solvers.iter().map(|row| &row["solver"]).find(beats_all);
        assert_eq!(winners.get(&metric), winner, "on {metric} in:\n{text}");
    }
}

/// Fails on a sentence of `text` that disagrees with the files in `folder`, or that is unknown.
pub fn assert_findings_agree(text: &str, sandbox: &Sandbox, folder: &str) {
    static PATTERNS: std::sync::LazyLock<Vec<Regex>> = std::sync::LazyLock::new(|| {
        SENTENCES.iter().map(|(pattern, _)| Regex::new(pattern).unwrap()).collect()
    });
    let title = Regex::new(r"^(\S+): (\S+) trials? on \S+ instances?$").unwrap();
    let heading =
        Regex::new(r"^([a-z_]+)(?: \(\w+ is better\)|( across \S+ problems))?: (.*)$").unwrap();
    let mean_ranks = r"^Mean ranks on (\S+) over the (\S+) [^:]*: (.*)\. (?:Friedman's statistic is (\S+) |They only describe)";
    let mean_ranks = Regex::new(mean_ranks).unwrap();
    let evidence = |files: [&str; 2], problem: Option<&str>| {
        let [solvers, pairs] = files.map(|file| {
            let mut rows = sandbox.rows(&format!("{folder}/{file}.csv"));
            rows.retain(|row| row.get("problem").map(String::as_str) == problem);
            rows
        });
        Evidence { solvers, pairs, metric: String::new(), subject: String::new() }
    };
    let mut current = None;
    let lines = titles_and_findings(text);
    if lines.iter().filter(|line| title.is_match(line)).count() == 1 {
        let problem = lines.iter().find_map(|line| title.captures(line)).unwrap();
        assert_conclusion_agrees(text, evidence(["summary", "comparisons"], Some(&problem[1])));
    }
    let lines = with_shared_remarks_in_place(lines, &title);
    // The conclusion and the notes come before the first title.
    for mut line in lines.iter().map(String::as_str) {
        if let Some(title) = title.captures(line) {
            let problem = current.insert(evidence(["summary", "comparisons"], Some(&title[1])));
            assert!(shows(&title[2], problem.total("trials")), "{line}");
            continue;
        }
        let Some(section) = current.as_mut().filter(|_| !line.starts_with("summary.csv has"))
        else {
            continue;
        };
        if let Some(ranks) = mean_ranks.captures(line) {
            let rows = sandbox.rows(&format!("{folder}/ranks.csv"));
            for (solver, rank) in ranks[3].split(", ").filter_map(|entry| entry.rsplit_once(' ')) {
                let row = row_with(&rows, &[("metric", &ranks[1]), ("solver", solver)]);
                let mut figures = vec![(rank, "mean_rank"), (&ranks[2], "problems")];
                figures.extend(ranks.get(4).map(|text| (text.as_str(), "friedman_statistic")));
                assert!(
                    figures.iter().all(|&(text, column)| shows(text, number(row, column))),
                    "{line}"
                );
            }
            continue;
        }
        if let Some(heading) = heading.captures(line) {
            if heading.get(2).is_some() {
                *section = evidence(["ranks", "rank_comparisons"], None);
            }
            section.metric = heading[1].to_owned();
            line = heading.get(3).unwrap().as_str();
        }
        for sentence in line.trim_end_matches('.').split(". ") {
            let mut checks = PATTERNS.iter().zip(SENTENCES);
            let agrees = checks.find_map(|(pattern, (_, check))| {
                Some(check(section, &pattern.captures(sentence)?))
            });
            let explains = || EXPLANATIONS.iter().any(|start| sentence.starts_with(start));
            assert!(agrees.unwrap_or_else(explains), "`{sentence}` in:\n{text}");
        }
    }
    assert!(current.is_some(), "no findings in:\n{text}");
}
