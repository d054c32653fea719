//! The commands of whoever holds data for someone else.

use std::path::PathBuf;

use clap::Subcommand;

#[derive(Clone, clap::Args)]
pub struct OwnFile {
    /// The custodian's own file
    #[arg(long, value_name = "FILE")]
    pub config: PathBuf,
}

#[derive(Clone, clap::Args)]
pub struct CustodianArgs {
    #[command(flatten)]
    pub file: OwnFile,
    /// A source to hold. With it, the file and a signing key are made
    #[arg(long, value_name = "ALIAS=PATH", value_parser = super::copy_of_source)]
    pub data: Vec<(String, PathBuf)>,
    /// The name under which an analyst's looks are counted
    #[arg(long, value_name = "NAME", default_value = "analyst")]
    pub analyst: String,
    /// The public SSH key with which they log in
    #[arg(long, value_name = "FILE")]
    pub login: Option<PathBuf>,
    /// This account, as they reach it with ssh
    #[arg(long, value_name = "USER@HOST", default_value = "USER@HOST")]
    pub address: String,
}

#[derive(Clone, Subcommand)]
pub enum ReleaseCommand {
    /// List the runs that wait
    #[command(after_help = "Example:\n  dda release list --config vault.yaml")]
    List {
        /// Also those that were decided
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        file: OwnFile,
    },
    /// Make runs on the data, and show their code, all that they gave, and what is flagged
    #[command(after_help = "Example:\n  dda release show --config vault.yaml")]
    Show {
        /// [default: all that wait]
        run: Vec<String>,
        /// Also write every output into this folder, to open a chart or a long file
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
        #[command(flatten)]
        file: OwnFile,
    },
    /// Let the results of runs leave
    #[command(
        after_help = "Example:\n  dda release approve --config vault.yaml\n  dda release approve 5e0c1a9b77d2 --without rows.csv --config vault.yaml"
    )]
    Approve {
        /// [default: all that wait and have been shown]
        run: Vec<String>,
        /// Keep back this file, or `stdout` or `stderr`. A later step still gets it
        #[arg(long, value_name = "OUTPUT")]
        without: Vec<String>,
        #[command(flatten)]
        file: OwnFile,
    },
    /// Let nothing of runs leave. They still count as tried
    #[command(
        after_help = "Example:\n  dda release refuse 5e0c1a9b77d2 --reason \"some cells are too small\" --config vault.yaml"
    )]
    Refuse {
        /// [default: all that wait and have been shown]
        run: Vec<String>,
        /// The analyst and the report get this, so put no value in it
        #[arg(long, value_name = "TEXT", default_value = "its outputs could disclose too much")]
        reason: String,
        #[command(flatten)]
        file: OwnFile,
    },
}
