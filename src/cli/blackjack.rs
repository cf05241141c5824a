use clap::Subcommand;
#[derive(Subcommand)]
pub enum Blackjack {
    Chart,
}
impl Blackjack {
    pub(super) fn run(self, _: &crate::Registry) -> crate::error::Result<super::Exit> {
        Ok(super::Exit::Done)
    }
}
