// Global names for the parts of a publication.

type Zoning = NonNullable<Publication["zoning"]>;
type Level = Schemas["Level"];
type Override = Schemas["Override"];
type ReferenceLayer = Schemas["ReferenceLayer"];
type VersionStatus = Schemas["PublicationStatus"];
