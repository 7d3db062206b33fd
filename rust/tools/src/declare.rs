//! The macros. One declaration gives a type, its JSON Schema and its check.

/// Declares a structure for arguments or a result. Each field's doc comment is its description.
#[macro_export]
macro_rules! object {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[doc = $doc:literal])+ $field_vis:vis $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive($crate::serde::Serialize, $crate::serde::Deserialize)]
        #[serde(crate = "agentgatt_tools::serde", deny_unknown_fields)]
        $vis struct $name {$(
            $(#[doc = $doc])+
            #[serde(skip_serializing_if = "agentgatt_tools::Field::is_absent")]
            $field_vis $field: $type,
        )*}

        impl $crate::Field for $name {
            const SHAPE: $crate::shape::Shape = $crate::shape::Shape::Object(&[$(
                $crate::shape::Member {
                    name: $crate::shape::plain(stringify!($field)),
                    description: concat!($($doc),+),
                    shape: &<$type as $crate::Field>::SHAPE,
                },
            )*]);

            fn is_sound(&self) -> bool {
                true $(&& $crate::Field::is_sound(&self.$field))*
            }
        }

        impl $crate::Object for $name {
            const SCHEMA: &'static $crate::abi::Schema = {
                const SHAPE: &$crate::shape::Shape = &<$name as $crate::Field>::SHAPE;
                const SIZE: usize = $crate::shape::Text::<0>::schema(SHAPE).len + 1;
                const TEXT: &[u8] = &$crate::shape::Text::<SIZE>::schema(SHAPE).bytes;
                &$crate::abi::Schema::new(TEXT)
            };

            fn read(call: &$crate::Call) -> Option<Self> {
                #[derive($crate::serde::Deserialize)]
                #[serde(crate = "agentgatt_tools::serde", deny_unknown_fields)]
                #[allow(dead_code)]
                struct Names {
                    $($field: Option<$crate::serde::de::IgnoredAny>,)*
                }

                call.check_names::<Names>()?;
                Some(Self {$(
                    $field: call.argument(
                        $crate::shape::plain(concat!(stringify!($field), "\0")),
                        &mut [0; size_of::<$type>() + 32],
                    )?,
                )*})
            }
        }
    };
}

/// Declares an enum whose variants are strings in JSON, as in `enum Mode { Off = "off" }`.
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive($crate::serde::Serialize, $crate::serde::Deserialize)]
        #[serde(crate = "agentgatt_tools::serde")]
        $vis enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $crate::Field for $name {
            const SHAPE: $crate::shape::Shape = $crate::shape::Shape::Choice(&[$($text),+]);
        }
    };
}

/// `tool!(STATIC = handler(Args) -> Result, "name", "description", Effect, option: value…)`
///
/// The handler is `fn(&Call, Args) -> Result<Result, &'static CStr>`, and without `Args` it takes
/// only the call. C knows the tool as `AGENTGATT_DEF(handler)`. The options are `idempotent`,
/// `blocking`, `hidden`, `timeout_ms`, `scope: c"…".as_ptr()` and `rate: rate!(calls, ms)`.
#[macro_export]
macro_rules! tool {
    ($vis:vis $static:ident = $handler:ident() $($rest:tt)*) => {
        $crate::tool!(@ $vis $static, $handler, |call, _: $crate::Nothing| $handler(call),
            $crate::Nothing, $($rest)*);
    };
    ($vis:vis $static:ident = $handler:ident($args:ty) $($rest:tt)*) => {
        $crate::tool!(@ $vis $static, $handler, $handler, $args, $($rest)*);
    };
    (@ $vis:vis $static:ident, $handler:ident, $run:expr, $args:ty, -> $result:ty, $name:literal,
        $description:literal, $effect:ident $(, $option:ident: $value:expr)* $(,)?) => {
        #[unsafe(export_name = concat!("agentgatt_def_", stringify!($handler)))]
        $vis static $static: $crate::Definition = {
            static mut CELL: $crate::abi::Cell = [0; _];

            unsafe extern "C" fn agentgatt_run(call: *mut $crate::abi::Call) -> i32 {
                // SAFETY: only the library calls this.
                unsafe { $crate::Call::run::<$args, $result>(call, $run) }
            }

            $crate::Definition {
                $($option: $value,)*
                ..$crate::Definition::new(
                    [concat!($name, "\0"), concat!($description, "\0")],
                    $crate::Effect::$effect,
                    agentgatt_run,
                    [<$args as $crate::Object>::SCHEMA, <$result as $crate::Object>::SCHEMA],
                    &raw mut CELL,
                )
            }
        };
        $crate::collect!($static, $handler);
    };
}

/// A tool's `rate`: at most `calls` calls start in any `ms` milliseconds.
#[macro_export]
macro_rules! rate {
    ($calls:expr, $ms:expr) => {{
        const _: () = assert!($calls >= 1 && $ms >= 1, "a rate needs a call and a period");
        static mut HISTORY: [u32; $calls + 1] = [0; _];
        static RATE: $crate::abi::Rate = $crate::abi::Rate {
            calls: $calls,
            ms: $ms,
            history: (&raw mut HISTORY).cast(),
        };
        Some(&RATE)
    }};
}

/// Puts a definition where `STRUCT_SECTION_ITERABLE(agentgatt_entry, …)` would.
#[cfg(feature = "zephyr")]
#[doc(hidden)]
#[macro_export]
macro_rules! collect {
    ($static:ident, $handler:ident) => {
        const _: () = {
            #[used]
            #[unsafe(link_section = concat!(
                        "._agentgatt_entry.static.agentgatt_entry_", stringify!($handler), "_"))]
            static ENTRY: &$crate::Definition = &$static;
        };
    };
}

#[cfg(not(feature = "zephyr"))]
#[doc(hidden)]
#[macro_export]
macro_rules! collect {
    ($static:ident, $handler:ident) => {};
}
