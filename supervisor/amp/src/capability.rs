//! What a package may ask for, and the one table of the tools that each grant serves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::word::words;

/// Served to every run: reading the question and answering it are not permissions.
pub const ALWAYS_GRANTED: &[&str] = &["invocation_read", "decision_submit"];

words!(
    /// The whole vocabulary. No member trades.
    CapabilityKind {
        /// Read the book, and list the sources, logins and filings.
        PortfolioRead = "portfolio:read",
        /// Read the portfolio's theses.
        ThesisRead = "thesis:read",
        /// Read and search what earlier calls filed.
        EvidenceRead = "evidence:read",
        /// Ask for closes, bars and exchange rates.
        MarketRead = "market:read",
        /// Reserved by the protocol. It serves no tool.
        SkillInvoke = "skill:invoke",
        /// Read the manager's own folder and memory.
        ManagerMemoryRead = "manager-memory:read",
        /// Change the manager's own folder and memory.
        ManagerMemoryWrite = "manager-memory:write",
        /// Read the briefs and the folder that a portfolio's managers share.
        BriefRead = "brief:read",
        /// Change those briefs and that folder.
        BriefWrite = "brief:write",
        /// Have requests signed and sent to an installed data source.
        SourcePassthrough = "source:passthrough",
        /// Have market-data requests signed with a broker login.
        ConnectionPassthrough = "connection:passthrough",
        /// Read cached filings and bars.
        SourceCacheRead = "source-cache:read",
        /// Have the cache refreshed from a vendor.
        SourceCacheWrite = "source-cache:write",
        /// File something read on the web as Evidence.
        ObservationFile = "observation:file",
        /// Start and cancel recipe tasks.
        ResearchPrepare = "research:prepare",
        /// Follow a recipe task.
        ResearchRead = "research:read",
    }
);

impl CapabilityKind {
    /// The gateway tools that it grants.
    pub fn tools(self) -> &'static [&'static str] {
        match self {
            Self::PortfolioRead => &[
                "portfolio_read",
                "portfolio_get",
                "context_get",
                "portfolios_list",
                "portfolio_connections_list",
                "data_sources_list",
                "data_source_get",
                "filings_list",
            ],
            Self::ThesisRead => &["thesis_list", "thesis_get"],
            Self::EvidenceRead => &["evidence_get", "evidence_search"],
            Self::MarketRead => &["market_quote", "market_bars", "market_fx_rate"],
            Self::SkillInvoke => &[],
            Self::ManagerMemoryRead => &["files_list", "files_read", "memory_read"],
            Self::ManagerMemoryWrite => {
                &["files_write", "files_write_many", "files_mkdir", "files_move", "files_remove", "memory_write"]
            }
            Self::BriefRead => &["fund_files_list", "fund_files_read", "brief_read"],
            Self::BriefWrite => {
                &["fund_files_write", "fund_files_mkdir", "fund_files_move", "fund_files_remove", "brief_write"]
            }
            Self::SourcePassthrough => &["source_request"],
            Self::ConnectionPassthrough => &["connection_request"],
            Self::SourceCacheRead => &["source_cache_read"],
            Self::SourceCacheWrite => &["source_cache_refresh"],
            Self::ObservationFile => &["observation_file"],
            Self::ResearchPrepare => &["task_start", "task_cancel"],
            Self::ResearchRead => &["task_get"],
        }
    }

    /// The capability that serves `tool`. There is none for [`ALWAYS_GRANTED`] or for an unknown name.
    pub fn granting(tool: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.tools().contains(&tool))
    }
}

/// One permission that a package asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Capability {
    /// Decides which gateway tools are served.
    pub kind: CapabilityKind,
    /// Shown to the investor who decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For source:passthrough, the ids of the data sources it calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub sources: Vec<String>,
    /// For connection:passthrough, the broker logins it relays through.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub connectors: Vec<String>,
}

/// Whether a capability's name asks for the one thing that no manager gets.
pub(crate) fn sounds_like_trading(kind: &str) -> bool {
    ["broker", "order", "execut", "trade"].iter().any(|word| kind.to_lowercase().contains(word))
}
