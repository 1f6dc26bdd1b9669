//! The marker of a wait.

use fxprof_processed_profile::{
    CategoryHandle, MarkerFieldFlags, MarkerFieldFormat, MarkerLocations, Profile,
    StaticSchemaMarker, StaticSchemaMarkerField, StringHandle,
};

pub(super) struct Wait {
    pub(super) state: &'static str,
    pub(super) category: CategoryHandle,
    /// The innermost function that is not the kernel's.
    pub(super) place: StringHandle,
}

impl StaticSchemaMarker for Wait {
    const UNIQUE_MARKER_TYPE_NAME: &str = "Wait";
    const LOCATIONS: MarkerLocations = MarkerLocations::MARKER_CHART
        .union(MarkerLocations::MARKER_TABLE)
        .union(MarkerLocations::TIMELINE_OVERVIEW);
    const CHART_LABEL: Option<&str> = Some("{marker.data.place}");
    const TABLE_LABEL: Option<&str> = Some("{marker.data.place}");
    const FIELDS: &[StaticSchemaMarkerField] = &[StaticSchemaMarkerField {
        key: "place",
        label: "In",
        format: MarkerFieldFormat::String,
        flags: MarkerFieldFlags::SEARCHABLE,
    }];

    fn name(&self, profile: &mut Profile) -> StringHandle {
        profile.intern_string(self.state)
    }

    fn category(&self, _: &mut Profile) -> CategoryHandle {
        self.category
    }

    fn string_field_value(&self, _: u32) -> StringHandle {
        self.place
    }

    fn number_field_value(&self, _: u32) -> f64 {
        0.0
    }
}
