//! The types that arguments and results are made of.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};

use crate::shape::Shape;

/// A type with a JSON Schema. [`object!`](crate::object) and [`choice!`](crate::choice) make more.
pub trait Field: Serialize + DeserializeOwned {
    #[doc(hidden)]
    const SHAPE: Shape;

    /// Whether its JSON would match its schema, as a NaN's would not.
    #[doc(hidden)]
    fn is_sound(&self) -> bool {
        true
    }

    #[doc(hidden)]
    fn is_absent(&self) -> bool {
        false
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Field for $type {
            const SHAPE: Shape = Shape::Integer(<$type>::MIN as i64, <$type>::MAX as i64);
        }
    )*};
}
integers!(u8 u16 u32 i8 i16 i32);

impl Field for bool {
    const SHAPE: Shape = Shape::Boolean;
}

impl Field for f32 {
    const SHAPE: Shape = Shape::Number;

    fn is_sound(&self) -> bool {
        self.is_finite()
    }
}

impl<const N: usize> Field for heapless::String<N> {
    const SHAPE: Shape = Shape::Text(N);
}

impl<T: Field, const N: usize> Field for heapless::Vec<T, N> {
    const SHAPE: Shape = Shape::List(&T::SHAPE, N);

    fn is_sound(&self) -> bool {
        self.iter().all(|item| item.is_sound() && !item.is_absent())
    }
}

impl<T: Field> Field for Option<T> {
    const SHAPE: Shape = Shape::Optional(&T::SHAPE);

    fn is_sound(&self) -> bool {
        self.as_ref().is_none_or(T::is_sound)
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

/// An integer from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Ranged<const MIN: i32, const MAX: i32>(i32);

impl<const MIN: i32, const MAX: i32> Ranged<MIN, MAX> {
    pub fn new(value: i32) -> Option<Self> {
        (MIN..=MAX).contains(&value).then_some(Self(value))
    }

    pub fn get(self) -> i32 {
        self.0
    }
}

impl<'de, const MIN: i32, const MAX: i32> Deserialize<'de> for Ranged<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Self::new(i32::deserialize(source)?).ok_or_else(|| Error::custom("out of range"))
    }
}

impl<const MIN: i32, const MAX: i32> Field for Ranged<MIN, MAX> {
    const SHAPE: Shape = Shape::Integer(MIN as i64, MAX as i64);
}
