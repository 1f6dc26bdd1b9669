//! Values as criterion shows them.

use criterion::Throughput;
use criterion::measurement::ValueFormatter;

/// The names of a value's units. criterion wants them for ever, so each [`Units`] leaks some bytes.
#[derive(Debug)]
pub(crate) struct Units {
    plain: &'static str,
    per_bit: &'static str,
    per_byte: &'static str,
    per_element: &'static str,
    is_ratio: bool,
}

impl Units {
    /// A row that has no unit is counted in its own name.
    pub(crate) fn new(name: &str, unit: &str, is_ratio: bool) -> Self {
        let plain = if unit.is_empty() { name.to_owned() } else { format!("{unit} {name}") };
        let [per_bit, per_byte, per_element] =
            ["bit", "B", "elem"].map(|each| &*format!("{plain}/{each}").leak());
        Self { plain: plain.leak(), per_bit, per_byte, per_element, is_ratio }
    }
}

impl ValueFormatter for Units {
    fn scale_values(&self, _typical: f64, _values: &mut [f64]) -> &'static str {
        self.plain
    }

    /// Counts are given for each byte or element, as in cycles per byte. A ratio stays as it is.
    fn scale_throughputs(
        &self,
        _typical: f64,
        amount: &Throughput,
        values: &mut [f64],
    ) -> &'static str {
        let (amount, unit) = match *amount {
            _ if self.is_ratio => return self.plain,
            Throughput::Bits(bits) => (bits, self.per_bit),
            Throughput::Bytes(bytes) | Throughput::BytesDecimal(bytes) => (bytes, self.per_byte),
            Throughput::Elements(elements) | Throughput::ElementsAndBytes { elements, .. } => {
                (elements, self.per_element)
            }
        };
        for value in values {
            *value /= amount as f64;
        }
        unit
    }

    fn scale_for_machines(&self, _values: &mut [f64]) -> &'static str {
        self.plain
    }
}
