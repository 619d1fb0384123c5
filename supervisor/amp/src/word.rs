//! Enums whose members are fixed words on the wire.

/// Declares such an enum, so that each word is written once for serde, the schema, `Display` and `FromStr`.
macro_rules! words {
    (
        $(#[$about:meta])*
        $name:ident { $($(#[$meaning:meta])* $member:ident = $word:literal),+ $(,)? }
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$meaning])* #[serde(rename = $word)] $member),+ }

        /// A plain list of words. A derived schema would turn documented members into alternatives.
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "enum": [$($word),+]})
            }
        }

        impl $name {
            /// Every member, in the order of declaration.
            pub const ALL: &[Self] = &[$(Self::$member),+];

            /// Its word on the wire.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$member => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        /// For what people type: letter case, and `-` against `_`, do not matter.
        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(typed: &str) -> Result<Self, String> {
                let plain = |word: &str| word.trim().to_ascii_lowercase().replace('_', "-");
                let found = Self::ALL.iter().find(|member| plain(member.as_str()) == plain(typed));
                found.copied().ok_or_else(|| format!("{typed:?} is not one of {}", [$($word),+].join(", ")))
            }
        }
    };
}

pub(crate) use words;
