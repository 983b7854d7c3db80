//! The library's enums as numbers: a value's place in its `ALL`, counted from 1, with 0 for the default.
//! Those lists are therefore append only.

use std::marker::PhantomData;

use crate::prelude::*;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Named<T>(u32, PhantomData<T>);

pub trait Listed: Copy + PartialEq + 'static {
    const NAME: &'static str;
    const ALL: &'static [Self];
}

impl<T: Listed> Named<T> {
    /// `None` for the default.
    pub fn get(self) -> Result<Option<T>> {
        let Some(index) = self.0.checked_sub(1) else { return Ok(None) };
        match T::ALL.get(index as usize) {
            Some(&value) => Ok(Some(value)),
            None => {
                fail!(InvalidArgument, "{} is no {}; use one of its constants", self.0, T::NAME)
            }
        }
    }

    /// For a value with no default.
    pub fn required(self, name: &str) -> Result<T> {
        self.get()?
            .map_or_else(|| fail!(InvalidArgument, "`{name}` is 0, and has no default; set it"), Ok)
    }

    /// Gives `builder` the value, unless it is the default.
    pub fn apply<B>(self, builder: B, set: impl FnOnce(B, T) -> B) -> Result<B> {
        Ok(match self.get()? {
            Some(value) => set(builder, value),
            None => builder,
        })
    }
}

impl<T: Listed> From<Option<T>> for Named<T> {
    fn from(value: Option<T>) -> Self {
        let index = T::ALL.iter().position(|&it| Some(it) == value);
        Self(index.map_or(0, |index| index as u32 + 1), PhantomData)
    }
}

impl<T: Listed> From<T> for Named<T> {
    fn from(value: T) -> Self {
        Some(value).into()
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

macro_rules! names {
    ($($name:ident: $rust:ident,)+) => {$(
        pub type $name = Named<gpuframe::$rust>;

        impl Listed for gpuframe::$rust {
            const NAME: &'static str = stringify!($name);
            const ALL: &'static [Self] = Self::ALL;
        }
    )+};
}

include!("names.in");
