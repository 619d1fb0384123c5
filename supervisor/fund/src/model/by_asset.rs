//! A list in which an asset is found without looking at the others.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use super::listing::{Listing, Match};

/// Items in the order in which they came. An item's asset may be completed in place, but not given another symbol.
#[derive(Clone, Debug)]
pub(crate) struct ByAsset<T> {
    items: Vec<T>,
    by_key: HashMap<String, Vec<usize>>,
}

impl<T: AsRef<Listing>> ByAsset<T> {
    /// Returns its index.
    pub fn push(&mut self, item: T) -> usize {
        let index = self.items.len();
        self.by_key.entry(item.as_ref().key()).or_default().push(index);
        self.items.push(item);
        index
    }

    /// As [`Listing::find`].
    pub fn find(&self, asset: &Listing) -> Match {
        let candidates = self.candidates(asset);
        match asset.find(candidates.iter().map(|index| self.items[*index].as_ref())) {
            Match::One(among) => Match::One(candidates[among]),
            other => other,
        }
    }

    /// The one item that `asset` means.
    pub fn get(&self, asset: &Listing) -> Option<&T> {
        if let Match::One(index) = self.find(asset) { Some(&self.items[index]) } else { None }
    }

    /// The index of the one item that `asset` means, or else of a new one.
    pub fn find_or_push(&mut self, asset: &Listing, new: impl FnOnce() -> T) -> usize {
        if let Match::One(index) = self.find(asset) { index } else { self.push(new()) }
    }

    /// The item with this very name.
    pub fn named(&mut self, asset: &Listing) -> Option<&mut T> {
        let index = *self.candidates(asset).iter().find(|index| self.items[**index].as_ref() == asset)?;
        Some(&mut self.items[index])
    }

    /// Keeps an item from being found again. It keeps its place, so that no index changes.
    pub fn retire(&mut self, index: usize) {
        self.by_key.entry(self.items[index].as_ref().key()).or_default().retain(|other| *other != index);
    }

    pub fn into_vec(self) -> Vec<T> {
        self.items
    }

    fn candidates(&self, asset: &Listing) -> &[usize] {
        self.by_key.get(&asset.key()).map_or(&[], Vec::as_slice)
    }
}

impl<T> Default for ByAsset<T> {
    fn default() -> Self {
        Self { items: Vec::new(), by_key: HashMap::new() }
    }
}

impl<T: AsRef<Listing>> FromIterator<T> for ByAsset<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Self::default();
        for item in items {
            list.push(item);
        }
        list
    }
}

impl<T> Deref for ByAsset<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for ByAsset<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}
