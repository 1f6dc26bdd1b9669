//! One small sort for every list.
//!
//! The standard one is compiled anew for each element and key, at 10 to 20 KB a time.

/// Sorts by a key, in place and in no particular order among equals.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a) < key(b));
}

/// Sorts as [`sort_by_key`] does, by whether one element comes before another.
pub(crate) fn sort_by<T>(items: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    heapsort(items.len(), &mut Ordered { items, is_less });
}

trait Sortable {
    fn is_less(&self, a: usize, b: usize) -> bool;

    fn swap(&mut self, a: usize, b: usize);
}

struct Ordered<'i, T, F> {
    items: &'i mut [T],
    is_less: F,
}

impl<T, F: Fn(&T, &T) -> bool> Sortable for Ordered<'_, T, F> {
    fn is_less(&self, a: usize, b: usize) -> bool {
        (self.is_less)(&self.items[a], &self.items[b])
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.items.swap(a, b);
    }
}

#[inline(never)]
fn heapsort(len: usize, items: &mut dyn Sortable) {
    // Most lists come in order.
    if (1..len).all(|at| !items.is_less(at, at - 1)) {
        return;
    }
    for root in (0..len / 2).rev() {
        sift_down(items, root, len);
    }
    for end in (1..len).rev() {
        items.swap(0, end);
        sift_down(items, 0, end);
    }
}

fn sift_down(items: &mut dyn Sortable, mut parent: usize, end: usize) {
    while 2 * parent + 1 < end {
        let left = 2 * parent + 1;
        let larger = left + usize::from(left + 1 < end && items.is_less(left, left + 1));
        if !items.is_less(parent, larger) {
            return;
        }
        items.swap(parent, larger);
        parent = larger;
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    proptest::proptest! {
        #[test]
        fn it_agrees_with_the_standard_sort(mut numbers: Vec<u8>) {
            let mut expected = numbers.clone();
            expected.sort_unstable();
            super::sort_by_key(&mut numbers, |&number| number);
            assert_eq!(numbers, expected);
        }
    }
}
