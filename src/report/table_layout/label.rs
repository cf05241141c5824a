//! The label by which `\ref` finds a table or a figure in a LaTeX document.

/// What sets the labels of one study apart from those of others in the same document.
#[derive(Clone, Default)]
pub struct LabelPrefix {
    /// Letters, digits and hyphens. If it is empty, the labels have no prefix.
    pub text: String,
    /// Whether a float also gets its label without the prefix, unless an earlier float of the
    /// document has taken that. A document with one study then needs no prefix in its references.
    pub is_optional: bool,
}

#[derive(Default)]
pub struct FloatLabel {
    pub prefix: LabelPrefix,
    /// The name of the float within its study, such as `tsp-ranking`.
    pub name: String,
}

impl FloatLabel {
    /// The lines that define a label such as `tab:study:tsp-ranking-2`, where `kind` is `tab` and
    /// `ending` is `-2`.
    pub fn commands(&self, kind: &str, ending: &str) -> String {
        let Self { prefix: LabelPrefix { text: prefix, is_optional }, name } = self;
        let short = format!("{kind}:{name}{ending}");
        if prefix.is_empty() {
            return format!("\\label{{{short}}}\n");
        }
        let mut commands = format!("\\label{{{kind}:{prefix}:{name}{ending}}}\n");
        if *is_optional {
            commands += &format!(
                "% The first study in a document also gets the label without the prefix.\n\
                 \\ifcsname trialgrid:{short}\\endcsname\\else\\label{{{short}}}%\n\
                 \\expandafter\\gdef\\csname trialgrid:{short}\\endcsname{{}}\\fi\n"
            );
        }
        commands
    }
}
