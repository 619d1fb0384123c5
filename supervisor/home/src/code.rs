//! The published failure codes and exit statuses. docs/failure-codes.md is generated from this list.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The published exit statuses, other than 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The run or the check failed.
    #[default]
    Failed = 1,
    /// The command, or a file that it names, is at fault.
    BadInput = 2,
    /// This machine cannot contain a run.
    CannotContain = 3,
    /// The same thing is running already.
    Busy = 4,
}

macro_rules! codes {
    ($($name:ident $word:literal $status:ident $meaning:literal)*) => {
        /// Why something failed, as a word that hosts match on. A word is never renamed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $name,)*
        }

        impl Code {
            /// Every code, in the order of the published table.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The published word.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$name => $word,)* }
            }

            /// The exit status that it usually comes with.
            pub fn status(self) -> Status {
                match self { $(Self::$name => Status::$status,)* }
            }

            /// What it means, in a sentence or two.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

codes! {
    // How a run ends.
    Timeout "timeout" Failed "It passed its time limit."
    Cancelled "cancelled" Failed "A signal, a closed stdout or `runs cancel` ended it."
    InvalidProposal "invalid-proposal" Failed "The manager's last proposal did not fit the schema."
    Interrupted "interrupted" Failed "The supervisor died, or the machine stopped, before the run ended. Try again."
    KeeperLost "keeper-lost" Failed "The run's keeper was killed. Try again."
    AgentFailed "agent-failed" Failed "The runtime exited with a failure and submitted nothing."
    AgentNotStarted "agent-not-started" Failed "The runtime's program could not be started."
    ServerFailed "server-failed" Failed "One of the package's MCP servers did not start."
    LimitExceeded "limit-exceeded" Failed "A limit of the policy was passed. Exit 2 where it was passed by a file of yours."
    Busy "busy" Busy "The instance, or the service, is running already. `run --wait` waits."
    NotRunning "not-running" Failed "The run to cancel has ended."
    TaskNotAccepted "task-not-accepted" BadInput "The manager does not accept that task."
    AsOfInFuture "as-of-in-future" BadInput "The instant to judge has not come yet."
    BadInvocation "bad-invocation" BadInput "The invocation is not one."
    UnknownRuntime "unknown-runtime" Failed "The instance names a runtime that this release does not have."

    // Vendors of models.
    VendorMissing "vendor-missing" Failed "`claude` or `codex` is not installed."
    LoginMissing "login-missing" Failed "The vendor's CLI is not logged in. The message has the command."
    LoginExpiring "login-expiring" Failed "The login has expired, or would not outlast a run that holds it, and was not renewed."
    LoginRejected "login-rejected" Failed "The vendor refused the login."
    UsageLimit "usage-limit" Failed "The login is over its usage limit. Wait until `retryAt`, if there is one."
    OverBudget "over-budget" Failed "The run's or the month's budget is used up. A month's gives `retryAt`."
    ModelUnpriced "model-unpriced" BadInput "A budget is in money, and the model has no price. The message has the remedy."
    VendorError "vendor-error" Failed "The model's vendor failed. Try again later."

    // The machine.
    NoRunAccount "no-run-account" CannotContain "Setup has not made run accounts for this user, or too few."
    LauncherRefused "launcher-refused" CannotContain "The launcher cannot take on a run account. See `doctor`."
    CannotConfine "cannot-confine" CannotContain "A protection could not be applied. See `doctor`."
    BadPolicy "bad-policy" CannotContain "An override of a policy is refused. Exit 2 from `policy check`."
    SelftestFailed "selftest-failed" Failed "A promise did not hold on this machine. Exit 3 from a run."
    Lacking "lacking" Failed "`doctor` found something missing."
    NodeMissing "node-missing" Failed "Recipes need Node, and none was found."
    NodeBroken "node-broken" Failed "Node does not work under the recipe policy."

    // The state directory.
    NoStateDirectory "no-state-directory" BadInput "There is none, or it is another user's."
    DiskFull "disk-full" Failed "The disk is full."
    Io "io" Failed "A file could not be read or written."
    Vault "vault" Failed "A stored secret could not be read or written."
    StateUnreadable "state-unreadable" Failed "A file of the state directory is damaged."
    NewerFormat "newer-format" Failed "A later release wrote it. Exit 2 from the service."
    FundLocked "fund-locked" Failed "Another command held the fund for too long. Try again."
    FundDamaged "fund-damaged" Failed "The fund is lost, cut short or not what its journal says. The message has the remedy."
    FundExists "fund-exists" Failed "`restore` would overwrite a fund that has history."
    JournalBroken "journal-broken" Failed "The journal does not verify."

    // What was typed.
    BadUsage "bad-usage" BadInput "The command line is wrong."
    InvalidArguments "invalid-arguments" BadInput "A value is refused."
    BadName "bad-name" BadInput "A name has a form that is not allowed."
    UnreadableFile "unreadable-file" BadInput "A file cannot be read as what it should be."
    TooLarge "too-large" BadInput "The input is past a stated limit."
    BadSettings "bad-settings" BadInput "`service.toml` or `model-prices.toml` is refused."
    BadEvent "bad-event" BadInput "The event is not one."
    UnknownShell "unknown-shell" BadInput "There are no completions for that shell."
    UnknownInstance "unknown-instance" BadInput "No instance has that name."
    UnknownPortfolio "unknown-portfolio" BadInput "No portfolio has that id."
    UnknownRun "unknown-run" BadInput "No run has that id, or several begin with it."
    Declined "declined" Failed "You answered no."

    // Orders.
    UnknownOrders "unknown-orders" BadInput "No orders have that id."
    ApprovalNeeded "approval-needed" BadInput "There is no terminal to ask on, and no approval was given."
    OrdersNotWaiting "orders-not-waiting" Failed "The orders are decided already, or have lapsed."
    OrdersNotApprovable "orders-not-approvable" Failed "The orders would break the mandate, or cannot be sized."
    ReviewChanged "review-changed" Failed "The book changed after the orders were shown. Look again."
    AlreadySubmitted "already-submitted" BadInput "The run has sealed a judgement already."
    RunSealed "run-sealed" BadInput "The run is over."

    // Packages.
    PackageNotFound "package-not-found" BadInput "There is no such directory or listing."
    InvalidPackage "invalid-package" BadInput "The package has faults that `lint` lists."
    PackageTooLarge "package-too-large" BadInput "The package is past a stated limit."
    PackageChanged "package-changed" Failed "The installed snapshot is not what was agreed to. `upgrade` restores it."
    BadPackage "bad-package" Failed "The package no longer has the instance's manager."
    VersionReused "version-reused" BadInput "That version was installed before with other bytes."
    Withdrawn "withdrawn" Failed "A catalogue has blocked this version."
    NeverChecked "never-checked" Failed "The package's withdrawal list has never been fetched."
    AmbiguousPackage "ambiguous-package" BadInput "Several catalogues list that name."
    OtherPackage "other-package" BadInput "The upgrade is to a different package."
    OlderVersion "older-version" BadInput "The upgrade is to an earlier version."
    InstanceExists "instance-exists" BadInput "An instance has that name already."
    AccessWidened "access-widened" Failed "`upgrade --no-new-access` found that the new version would get more."
    NoPreviousVersion "no-previous-version" BadInput "No earlier version is kept to roll back to."
    TooManyAccounts "too-many-accounts" BadInput "The package would hold more run accounts than one run may."
    InstanceChanged "instance-changed" Failed "The instance changed while you were being asked."
    UnknownManager "unknown-manager" BadInput "The package has no such manager."
    RuntimeNotSupported "runtime-not-supported" BadInput "The package does not run on that runtime."
    InvalidConfig "invalid-config" BadInput "The configuration does not fit the package's schema."
    InvalidSchedule "invalid-schedule" BadInput "The schedule is not one."
    ConsentNeeded "consent-needed" BadInput "There is no terminal to ask on, and no `--yes`."
    LintFailed "lint-failed" Failed "`lint` found faults."
    NotConformant "not-conformant" Failed "The package fails a check of `conformance`."
    UnknownCredential "unknown-credential" BadInput "The package declares no such credential."
    CredentialMissing "credential-missing" Failed "A credential of the package is not stored. The message has the command."
    BadSecret "bad-secret" BadInput "The secret is empty, too long, or not text."

    // Catalogues.
    BadUrl "bad-url" BadInput "The address is not one that a catalogue can have."
    FetchFailed "fetch-failed" Failed "The catalogue could not be fetched."
    InvalidCatalogue "invalid-catalogue" BadInput "The catalogue, or a package in it, is not as it should be."
    UnknownCatalogue "unknown-catalogue" BadInput "No catalogue has that address."
    CatalogueInUse "catalogue-in-use" BadInput "An instance was installed from that catalogue."

    // Recipes and folders.
    UnknownRecipe "unknown-recipe" BadInput "The package declares no such recipe."
    AmbiguousRecipe "ambiguous-recipe" BadInput "Several recipes have that id."
    InvalidRecipeEntrypoint "invalid-recipe-entrypoint" BadInput "The recipe's file is missing, or outside the package."
    InvalidPath "invalid-path" BadInput "The path is not one that a manager's folder can have."
    NotFound "not-found" Failed "There is no such file or task."
    RevisionConflict "revision-conflict" Failed "The file changed since it was read."
    ValidationRefused "validation-refused" Failed "The package's write gate refused the file."
    ItemsFailed "items-failed" Failed "Some items of the batch failed."
    TaskFailed "task-failed" Failed "The batch could not go on."
    NoGateway "no-gateway" Failed "The run's gateway does not answer. Exit 2 outside a run."
    CallRefused "call-refused" Failed "The gateway refused the call."

    // Data sources and broker logins.
    InvalidSource "invalid-source" BadInput "The source's document is refused."
    InvalidCredential "invalid-credential" BadInput "A key of the source or login is missing or malformed."
    SourceNotInstalled "source-not-installed" BadInput "No source has that id."
    ConnectionNotLinked "connection-not-linked" BadInput "No broker login has that id."
    SourceFailed "source-failed" BadInput "The request is not one that the source declares."
    RowsNotFound "rows-not-found" Failed "The answer has no rows where the source says they are."
    UnknownMarket "unknown-market" BadInput "The market is not known."
    NoSourceForMarket "no-source-for-market" Failed "No installed source covers that market."
    PriceUnavailable "price-unavailable" Failed "No login has prices for the asset."
    UnsafeHost "unsafe-host" Failed "The source's host is not on the public internet."
    NetworkSettings "network-settings" Failed "The site's proxy or certificates cannot be used."
    VendorRedirected "vendor-redirected" Failed "The data vendor answered with a redirect."
    VendorUnauthorized "vendor-unauthorized" Failed "The data vendor refused the key."
    VendorRateLimited "vendor-rate-limited" Failed "The data vendor asks for fewer requests."
    VendorRefused "vendor-refused" Failed "The data vendor refused the request."
    VendorUnavailable "vendor-unavailable" Failed "The data vendor failed."
    VendorUnreachable "vendor-unreachable" Failed "The data vendor could not be reached."
    VendorUntrusted "vendor-untrusted" Failed "The data vendor's certificate is not trusted."
    VendorTimeout "vendor-timeout" Failed "The data vendor stayed silent."
    VendorCutOff "vendor-cut-off" Failed "The data vendor's answer broke off."
    VendorMalformed "vendor-malformed" Failed "The data vendor's answer cannot be read."
    AnswerTooLarge "answer-too-large" Failed "The data vendor's answer is past the limit."

    // Read back only.
    Unknown "unknown" Failed "A later release recorded a code that this one does not have."
}

impl Code {
    /// The code that has this published word.
    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.as_str() == word)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::named(&String::deserialize(deserializer)?).unwrap_or(Self::Unknown))
    }
}
