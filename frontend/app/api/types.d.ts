// Global names for the types in `schema.d.ts`, which `npm run types` generates, and for the page's own state.

type Schemas = import("./schema.js").components["schemas"];

/** Responses include every field, although the schema marks a field whose default is null as optional. */
type ResponseBody<Name extends keyof Schemas> = Required<Schemas[Name]>;
/** This excludes null from the fields in `Keys`, which the page has checked or the server always sets. */
type WithNonNull<Type, Keys extends keyof Type> = Type & { [Key in Keys]: NonNullable<Type[Key]> };

type AccountEvent = Schemas["EventView"];
type AccountHolder = Schemas["Me"];
type AccountMember = Schemas["MemberView"];
type AccountToken = Schemas["TokenView"];
type AccountUser = Schemas["UserView"];
type InvitedUser = Schemas["InvitedUser"];

type Bounds = NonNullable<Schemas["ProjectView"]["bounds"]>;
type Envelope = Schemas["EnvelopeView"];
type Job = Schemas["JobView"];
type Layer = Schemas["LayerView"];
type LegendEntry = Schemas["LegendEntry"];
type Preset = Schemas["Preset"];
type Problem = Schemas["Problem"];
type Project = ResponseBody<"ProjectView">;
type ProjectSummary = Schemas["ProjectSummary"];
type Question = Schemas["Question"];
type Scoring = Schemas["ScoringView"];
type Source = Schemas["Source"];
type Study = ResponseBody<"StudyView">;
type Table = Schemas["Table"];
type Usage = Schemas["Usage"];

type RunSummary = Schemas["RunSummary"];
/** A run that has finished. */
type Run = WithNonNull<ResponseBody<"RunView">, "roc"> & { metrics: ResponseBody<"Metrics"> };

type Publication = WithNonNull<ResponseBody<"PublicationView">, "bounds">;
type PublicationSummary = Schemas["PublicationSummary"];
type Site = Omit<Schemas["Site"], "geometry"> & { geometry: GeoJSON.Geometry };
type SiteAnswer = Schemas["SiteAnswer"];
type Terms = WithNonNull<ResponseBody<"Terms">, keyof Schemas["Terms"]>;

// The API returns JSON Schema documents as untyped objects. These are the keywords that the forms read.
type PropertySchema = {
  title: string;
  description?: string;
  type?: string;
  default: unknown;
  enum?: string[];
  items?: PropertySchema;
  anyOf?: PropertySchema[];
};
type SettingsSchema = { title: string; description: string; properties: Record<string, PropertySchema> };
type Model = Omit<Schemas["ModelView"], "settings_schema"> & { settings_schema: SettingsSchema };
type JsonObject = Record<string, unknown>;
/** The error of a request or of a form. `errors` lists the invalid fields. */
type Failure = Error & { code?: string; errors?: Schemas["FieldError"][] };

/** `jobsVersion` changes whenever a job starts or ends. */
type ProjectState = {
  project: Project;
  layers: Layer[];
  jobs: Job[];
  studies: Study[];
  envelopes: Envelope[];
  jobsVersion: string;
};
type UploadQueue = ReturnType<typeof import("../pages/project/data/upload-queue.js").useUploadQueue>;
type Workspace = ProjectState & {
  models: Model[];
  canEdit: boolean;
  uploads: UploadQueue;
  refresh: () => Promise<void>;
};
type ViewProps = { workspace: Workspace; query: URLSearchParams };
type RunProps = ViewProps & { run: Run; study: Study };
