use super::format::Format;
use super::generic::{Generic, legacy_type};
use super::sample_terms::{self, is_sample_term};
use crate::catalog::Definition;
use crate::syntax::{Term, Terms, Word};
use crate::table::TableEvent;
use crate::{Attr, Catalog, Error, ErrorKind, Missing, Pmu};

/// An event on one PMU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Encoded<'a> {
    pub(crate) pmu: Pmu<'a>,
    pub(crate) attr: Attr,
    pub(crate) definition: Option<Definition<'a>>,
    pub(crate) generic: Option<Generic>,
    /// Why it must not be opened, though the PMU knows the name.
    pub(crate) missing: Option<Missing>,
    /// The machine has no core PMU, so there was no bit layout to encode with.
    pub(crate) lacks_layout: bool,
    /// A tracepoint that only fires in the kernel's own code.
    pub(crate) in_kernel_only: bool,
}

/// The code in `r1a8`.
pub(super) fn raw_code(name: &str) -> Option<u64> {
    let digits =
        name.strip_prefix('r').filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
    u64::from_str_radix(digits, 16).ok()
}

impl<'a> Encoded<'a> {
    pub(super) fn new(pmu: Pmu<'a>, config: u64) -> Self {
        let attr = Attr::new(pmu.pmu_type(), config);
        Self {
            pmu,
            attr,
            definition: None,
            generic: None,
            missing: None,
            lacks_layout: false,
            in_kernel_only: false,
        }
    }

    pub(super) fn missing(pmu: Pmu<'a>, reason: Missing) -> Self {
        Self { missing: Some(reason), ..Self::new(pmu, 0) }
    }

    pub(crate) fn scale_and_unit(&self) -> (f64, &'a str) {
        match self.definition {
            Some(Definition::Table(event)) => (event.scale(), event.unit()),
            Some(Definition::Sysfs(alias)) => (alias.scale(), alias.unit()),
            None => (1.0, ""),
        }
    }

    pub(crate) fn is_gauge(&self) -> bool {
        matches!(self.definition, Some(Definition::Sysfs(alias)) if alias.is_gauge())
    }

    pub(crate) fn in_table(&self) -> Option<TableEvent<'a>> {
        match self.definition? {
            Definition::Table(event) => Some(event),
            Definition::Sysfs(_) => None,
        }
    }

    /// Marks an event that the PMU is known not to count, though it might open.
    pub(super) fn check_implemented(&mut self, catalog: &Catalog<'a>) {
        if self.attr.is_legacy() || self.missing.is_some() {
            return;
        }
        if self.pmu.is_arm() {
            let code = self.format("event").and_then(|format| format.value_in(&self.attr.configs));
            if code.is_some_and(|code| !catalog.implements_code(self.pmu, code)) {
                self.missing = Some(Missing::NotImplemented);
            }
        } else if matches!(self.attr.config().to_le_bytes(), [0, 0x04 | 0x80..=0x8f, ..])
            && catalog.lacks_slots_for(self.pmu, "slots")
        {
            self.missing = Some(Missing::NoSlots);
        }
    }

    fn format(&self, field: &str) -> Option<Format> {
        Format::whole_word(field).or_else(|| Format::parse(self.pmu.format(field)?))
    }

    /// ORs in the terms, as perf does. Those of a formula first clear the named event's fields.
    pub(super) fn add_terms(
        &mut self,
        catalog: &Catalog<'a>,
        terms: Terms<'_>,
    ) -> Result<(), Error> {
        let pmu = self.pmu;
        // The named event goes first, since a generic one decides whether fields are allowed.
        for name in terms.iter().filter_map(|term| named_event(pmu, term)) {
            let in_hex = name
                .text
                .strip_prefix("r0x")
                .and_then(|digits| u64::from_str_radix(digits, 16).ok());
            match in_hex.or(raw_code(name.text)) {
                Some(code) if catalog.find_event(self.pmu, name.text).is_none() => {
                    self.attr.configs[0] |= code;
                }
                _ => self.add_event(catalog, name, terms)?,
            }
        }
        let fields = || terms.iter().filter(|&term| named_event(pmu, term).is_none());
        if terms.replace_fields {
            for term in fields() {
                if let Some(format) = self.format(term.name.text) {
                    format.clear(&mut self.attr.configs);
                }
            }
        }
        let is_for_samples =
            |term: &Term<'_>| is_sample_term(term.name.text) && is_setting(pmu, term.name.text);
        for term in fields().filter(|term| !is_for_samples(term)) {
            self.add_field(catalog, term)?;
        }
        sample_terms::apply(terms.iter().filter(is_for_samples), &mut self.attr)
    }

    pub(super) fn add_event(
        &mut self,
        catalog: &Catalog<'a>,
        name: Word<'_>,
        given: Terms<'_>,
    ) -> Result<(), Error> {
        let Some(definition) = catalog.find_event(self.pmu, name.text) else {
            return self.unknown(catalog).map_err(|kind| name.error(kind));
        };
        if self.definition.replace(definition).is_some() {
            return Err(name.expected("a field: only one event can be named"));
        }
        self.generic = Generic::named(self.pmu, name.text);
        self.add_definition(catalog, definition, given).map_err(|kind| name.error(kind))?;
        if self.attr.is_legacy() && !catalog.machine().routes_generic_events(self.pmu) {
            self.use_own_event(catalog).map_err(|kind| name.error(kind))?;
        }
        Ok(())
    }

    /// Opens a generic event as the Arm core's own event of the same meaning.
    fn use_own_event(&mut self, catalog: &Catalog<'a>) -> Result<(), ErrorKind> {
        let names = self.generic.map_or(&[][..], Generic::arm_names);
        let mut events = names.iter().filter_map(|name| catalog.own_event(self.pmu, name));
        let Some(event) = events.find(|&event| catalog.implements(self.pmu, event)) else {
            self.missing = Some(Missing::Unsupported);
            return Ok(());
        };
        self.attr = Attr::new(self.pmu.pmu_type(), 0);
        self.add_definition(catalog, event, Terms::default())
    }

    fn add_definition(
        &mut self,
        catalog: &Catalog<'_>,
        definition: Definition<'_>,
        given: Terms<'_>,
    ) -> Result<(), ErrorKind> {
        match definition {
            Definition::Table(event) => {
                event.terms().try_for_each(|(field, value)| self.set_defined(catalog, field, value))
            }
            Definition::Sysfs(alias) => self.add_alias(catalog, alias.terms, given),
        }
    }

    fn add_alias(
        &mut self,
        catalog: &Catalog<'_>,
        text: &str,
        given: Terms<'_>,
    ) -> Result<(), ErrorKind> {
        for term in Terms::parse(text).map_err(|_| ErrorKind::BadDefinition)?.iter() {
            if term.value.is_some_and(|value| value.text == "?") {
                given.value_of(term.name.text).ok_or(ErrorKind::MissingParameter)?;
            } else if !is_setting(self.pmu, term.name.text) {
                let value = term.number().map_err(|_| ErrorKind::BadDefinition)?;
                self.set_defined(catalog, term.name.text, value)?;
            }
        }
        Ok(())
    }

    fn set_defined(
        &mut self,
        catalog: &Catalog<'_>,
        field: &str,
        value: u64,
    ) -> Result<(), ErrorKind> {
        if let Some(pmu_type) = legacy_type(field) {
            // With several core types, the upper half tells the kernel which one is meant.
            let core_type = if catalog.machine().is_hybrid() { self.pmu.pmu_type() } else { 0 };
            self.attr = Attr::new(pmu_type, value | u64::from(core_type) << 32);
            return Ok(());
        }
        if value == 0 {
            Ok(())
        } else {
            self.set(catalog, field, value).map_err(|_| ErrorKind::BadDefinition)
        }
    }

    fn add_field(&mut self, catalog: &Catalog<'_>, term: Term<'_>) -> Result<(), Error> {
        let field = term.name.text;
        if is_setting(self.pmu, field) {
            return match field {
                "period" | "freq" | "percore" => term.number().map(drop),
                _ => term.value.map(drop).ok_or(term.name.expected("`=` and a value after this")),
            };
        }
        let is_known = self.pmu.format(field).is_some() || Format::whole_word(field).is_some();
        if !is_known {
            return self.unknown(catalog).map_err(|kind| term.name.error(kind));
        }
        if self.attr.is_legacy() {
            return Err(term
                .name
                .expected("no field on a generic event; name the CPU's own event"));
        }
        self.generic = None;
        self.set(catalog, field, term.number()?)
            .map_err(|kind| term.value.unwrap_or(term.name).error(kind))
    }

    fn set(&mut self, catalog: &Catalog<'_>, field: &str, value: u64) -> Result<(), ErrorKind> {
        let format = match (Format::whole_word(field), self.pmu.format(field)) {
            (Some(word), _) => word,
            (None, Some(text)) => Format::parse(text).ok_or(ErrorKind::BadDefinition)?,
            (None, None) => return self.unknown(catalog),
        };
        format.place(value, &mut self.attr.configs)
    }

    /// Deals with a name that is not known. Without a core PMU, nothing can tell a mistyped name from
    /// one that it would have had.
    fn unknown(&mut self, catalog: &Catalog<'_>) -> Result<(), ErrorKind> {
        self.lacks_layout = self.pmu.is_core() && !catalog.machine().has_core_pmu();
        if self.lacks_layout { Ok(()) } else { Err(ErrorKind::UnknownTerm) }
    }
}

/// Terms that say how to count or show an event, and are not part of its encoding.
fn is_setting(pmu: Pmu<'_>, name: &str) -> bool {
    let is_general = matches!(name, "name" | "metric-id" | "cpu" | "percore" | "period" | "freq");
    (is_general || is_sample_term(name)) && pmu.format(name).is_none()
}

/// The event or raw code that a term names, as `NAME` or as `event=NAME`.
fn named_event<'t>(pmu: Pmu<'_>, term: Term<'t>) -> Option<Word<'t>> {
    let name = term.name.text;
    match term.value {
        Some(value) => (name == "event"
            && value.text.starts_with(|it: char| it.is_ascii_alphabetic()))
        .then_some(value),
        None => (pmu.format(name).is_none() && !is_setting(pmu, name)).then_some(term.name),
    }
}
