// `npm run types` generates this file from the server's OpenAPI schema. Do not edit it.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        "AhpSettings-Input": {
            factors: string[];
            matrix: (number | string)[][];
            name: "ahp_icm";
        };
        "AhpSettings-Output": {
            factors: string[];
            matrix: number[][];
            name: "ahp_icm";
        };
        AhpWeights: {
            consistency_ratio: number;
            least_consistent_pair: string[] | null;
            max_consistency_ratio: number;
            weights: number[];
        };
        AhpWeightsRequest: {
            factors: string[];
            matrix: (number | string)[][];
        };
        Amendment: {
            author?: string | null;
            note?: string | null;
            overrides: components["schemas"]["Override"][];
            reviewer?: string | null;
        };
        Audit: {
            assumed: string[];
            dropped: string[];
            question?: components["schemas"]["Question"] | null;
            read: string[];
            repaired: string[];
        };
        AutoSettings: {
            finest_scale: number;
            members: number;
            name: "auto";
            trees: number;
        };
        BpSettings: {
            damping: number;
            encoding: "frequency_ratio" | "none";
            error_goal: number;
            hidden_units: number;
            iterations: number;
            name: "bp";
            patience: number;
            recipe: "default" | "paper";
            samples: number;
            stopping_share: number;
            weight_decay: number;
            weighting: "landslide" | "cell";
        };
        CellSplit: {
            auc: number;
            auc_interval?: number[] | null;
            label: string;
        };
        ChangedLayer: {
            action: "replace" | "add";
            factor: string | null;
            layer_id: string | null;
            layer_name: string;
            version_id: string;
        };
        Changes: {
            add: {
                [key: string]: string;
            };
            dem: string[];
            name?: string | null;
            replace: {
                [key: string]: string;
            };
        };
        ChangeSummary: {
            since_number: number;
            table: components["schemas"]["Table"];
        };
        CheckSummary: {
            created_at: string;
            district_layer_name: string | null;
            file_names: string[];
            job_id: string;
            layer_name: string | null;
            name_field?: string | null;
            sites?: number | null;
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
        };
        Choice: {
            answer: {
                [key: string]: unknown;
            };
            label: string;
            preview?: string | null;
        };
        Classing: {
            count: number;
            edges: number[];
            landslide_shares: number[];
            method: "natural" | "quantile" | "equal" | "edges" | "landslide_shares";
        };
        ClassShare: {
            name: string;
            share: number;
        };
        ClassTerms: {
            action: string;
            is_high: boolean;
            name: string;
        };
        ColouredClass: {
            area_km2: number;
            area_share: number;
            colour: string;
            held_out_share?: number | null;
            landslide_share: number;
            lower: number;
            name: string;
            upper: number;
        };
        "Comparisons-Input": {
            factors: string[];
            matrix: (number | string)[][];
        };
        "Comparisons-Output": {
            factors: string[];
            matrix: number[][];
        };
        Confidence: {
            level: "high" | "moderate" | "low" | "none";
            text: string;
        };
        Confusion: {
            accuracy: number;
            false_negatives: number;
            false_positives: number;
            kappa: number | null;
            npr: number | null;
            ppr: number | null;
            true_negatives: number;
            true_positives: number;
        };
        CsvRequest: {
            columns: string[];
            rows: (string | boolean | number | null)[][];
        };
        DbnSettings: {
            batch: number;
            dropout: number;
            encoding: "frequency_ratio" | "none";
            final_momentum: number;
            fine_tuning_rate: number;
            head_units: number;
            iterations: number;
            layers: number[];
            learning_rate: number;
            momentum: number;
            momentum_switch: number;
            name: "dbn";
            pretraining_batch: number;
            pretraining_iterations: number;
            samples: number;
            stopping_share: number;
            weighting: "landslide" | "cell";
        };
        DensityRequest: {
            levels: number;
            radius?: number | null;
        };
        Distribution: {
            histogram_edges: number[];
            histogram_shares: number[];
            maximum: number;
            mean: number;
            minimum: number;
            standard_deviation: number;
        };
        EntropySettings: {
            name: "ewm_icm";
        };
        EnvelopeAccepted: {
            id: string;
            job_id: string;
        };
        EnvelopeMember: {
            auc: number;
            class_limits: number[];
            label: string;
            landslides: number;
            run_id: string;
            run_label: string;
            study_id: string;
            study_number: number;
        };
        EnvelopeRequest: {
            labels: string[];
            name?: string | null;
            runs: string[];
        };
        EnvelopeView: {
            created_at: string;
            error: components["schemas"]["Problem"] | null;
            id: string;
            job_id: string | null;
            legend: components["schemas"]["LegendEntry"][];
            members: components["schemas"]["EnvelopeMember"][];
            name: string;
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
        };
        EventView: {
            action: string;
            created_at: string;
            id: string;
            job_id: string | null;
            key_name: string | null;
            project_id: string | null;
            project_name: string | null;
            subject: string | null;
            subject_id: string | null;
            user_id: string | null;
            user_name: string | null;
        };
        EvidenceSettings: {
            name: "woe";
        };
        ExistingMapResult: {
            area_coverage: number;
            auc: number | null;
            auc_interval: number[] | null;
            differences: components["schemas"]["RunDifference"][];
            gaps_as_lowest: components["schemas"]["Score"] | null;
            landslide_coverage: number;
            layer_id: string | null;
            name: string;
            notes: string[];
            version: number;
            version_id: string;
        };
        Export: {
            name: "report.pdf" | "classes.tif" | "classes.gpkg" | "classes.qml";
        };
        FactorRequest: {
            factor: string;
        };
        FieldError: {
            field: string;
            message: string;
        };
        FigureSettings: {
            factors?: string[] | null;
            format: "pdf" | "png";
            runs?: string[] | null;
            subject: "inventory" | "factors" | "maps";
        };
        FigureView: {
            created_at: string;
            factors?: string[] | null;
            format: "pdf" | "png";
            job_id: string;
            runs?: string[] | null;
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
            subject: "inventory" | "factors" | "maps";
        };
        FileGroup: {
            duplicate_of: string | null;
            is_excluded: boolean;
            path: string;
            role: ("dem" | "factor" | "imagery" | "inventory" | "non_landslides" | "study_area" | "surveyed_area" | "slope_units" | "features" | "zones" | "existing_map") | null;
            sidecars: string[];
        };
        FileGroups: {
            groups: components["schemas"]["FileGroup"][];
            unused: string[];
        };
        FileGroupsRequest: {
            paths: string[];
        };
        Flag: {
            code: "on_known_landslide" | "below_high_ground" | "no_data" | "outside_applicability" | "below_unassessed_ground" | "outside_surveyed_area" | "reach_not_checked";
            text: string;
        };
        FoldScore: {
            auc: number;
            auc_interval?: number[] | null;
            held_out: number;
        };
        ForestSettings: {
            cells_per_tree: number;
            encoding: "frequency_ratio" | "none";
            factors_per_split: number;
            name: "rf";
            trees: number;
            tune: boolean;
        };
        GridRecord: {
            crs: string;
            height: number;
            transform: number[];
            width: number;
        };
        InformationSettings: {
            name: "icm";
        };
        InventoryFilter: {
            field: string;
            values: string[];
        };
        InvitedUser: {
            created_at: string;
            has_oidc_identity: boolean;
            has_password: boolean;
            id: string;
            is_administrator: boolean;
            is_disabled: boolean;
            link: string | null;
            name: string;
        };
        JobAccepted: {
            job_id: string;
        };
        JobView: {
            created_at: string;
            error: components["schemas"]["Problem"] | null;
            id: string;
            kind: "import" | "study" | "screening" | "analysis" | "classes" | "explanation" | "scoring" | "application" | "publication" | "sites" | "report" | "factor_map" | "density_map" | "envelope" | "zoning_preview" | "zoning_changes" | "sheets" | "figure";
            message: string;
            progress: number;
            project_id: string;
            result: {
                [key: string]: unknown;
            } | null;
            readonly seconds_left: number | null;
            started_at: string | null;
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
            title: string;
        };
        KeyRequest: {
            days: number;
            name: string;
            project_id?: string | null;
            scope: "read" | "write" | "full";
        };
        LabelCandidate: {
            field: string | null;
            groups: components["schemas"]["ValueGroup"][];
        };
        LaterScore: {
            auc: number;
            auc_interval?: number[] | null;
            held_out_count: number;
            split_date: string;
            training_count: number;
        };
        LayerChange: {
            accept_values?: boolean | null;
            angle_format?: ("decimal" | "ddd.mmss" | "ddd.mm" | "dddmmss" | "dddmm") | null;
            band?: number | null;
            bands?: string | null;
            cell_size?: number | null;
            class_names?: {
                [key: string]: string;
            } | null;
            class_order?: string[] | null;
            crs?: string | null;
            date_field?: string | null;
            datum_shift?: string | null;
            day_first?: boolean | null;
            decimal?: ("." | ",") | null;
            elevation_unit?: ("metres" | "feet" | "decimetres" | "centimetres" | "millimetres" | "kilometres") | null;
            encoding?: string | null;
            field?: string | null;
            filter_field?: string | null;
            filter_values?: string[] | null;
            index?: ("ndvi" | "ndbi" | "mndwi") | null;
            keep_both?: boolean | null;
            kind?: ("continuous" | "categorical" | "aspect") | null;
            landslide_value?: string | string[] | null;
            max_location_error?: number | "none" | null;
            max_value?: number | null;
            min_value?: number | null;
            most_susceptible?: ("highest" | "lowest") | null;
            name?: string | null;
            negate_x?: boolean | null;
            negate_y?: boolean | null;
            nodata?: number | number[] | "none" | null;
            non_landslide_value?: string | string[] | null;
            offset?: number | null;
            replaces?: string | null;
            role?: ("dem" | "factor" | "imagery" | "inventory" | "non_landslides" | "study_area" | "surveyed_area" | "slope_units" | "features" | "zones" | "existing_map") | null;
            scale?: number | null;
            scenario_only?: boolean | null;
            source?: string | null;
            swap_xy?: boolean | null;
            x_field?: string | null;
            x_offset?: number | null;
            y_field?: string | null;
        };
        LayerClass: {
            label: string;
            name: string;
        };
        LayerDifference: {
            change: "only_first" | "only_second" | "changed";
            details: components["schemas"]["ValueDifference"][];
            first: components["schemas"]["Source"] | null;
            second: components["schemas"]["Source"] | null;
        };
        LayerOptions: {
            accept_values?: boolean | null;
            angle_format?: ("decimal" | "ddd.mmss" | "ddd.mm" | "dddmmss" | "dddmm") | null;
            band?: number | null;
            bands?: string | null;
            cell_size?: number | null;
            class_names?: {
                [key: string]: string;
            } | null;
            class_order?: string[] | null;
            crs?: string | null;
            date_field?: string | null;
            datum_shift?: string | null;
            day_first?: boolean | null;
            decimal?: ("." | ",") | null;
            elevation_unit?: ("metres" | "feet" | "decimetres" | "centimetres" | "millimetres" | "kilometres") | null;
            encoding?: string | null;
            field?: string | null;
            filter_field?: string | null;
            filter_values?: string[] | null;
            index?: ("ndvi" | "ndbi" | "mndwi") | null;
            kind?: ("continuous" | "categorical" | "aspect") | null;
            landslide_value?: string | string[] | null;
            max_location_error?: number | "none" | null;
            max_value?: number | null;
            min_value?: number | null;
            most_susceptible?: ("highest" | "lowest") | null;
            name?: string | null;
            negate_x?: boolean | null;
            negate_y?: boolean | null;
            nodata?: number | number[] | "none" | null;
            non_landslide_value?: string | string[] | null;
            offset?: number | null;
            scale?: number | null;
            source?: string | null;
            swap_xy?: boolean | null;
            x_field?: string | null;
            x_offset?: number | null;
            y_field?: string | null;
        };
        LayerView: {
            answered_questions: components["schemas"]["Question"][];
            audit: components["schemas"]["Audit"];
            bounds: number[] | null;
            categories: {
                [key: string]: {
                    [key: string]: number;
                };
            };
            classes: components["schemas"]["LayerClass"][];
            counts: {
                [key: string]: number;
            };
            grid: components["schemas"]["GridRecord"] | null;
            id: string;
            job_id: string;
            kind: ("continuous" | "categorical" | "aspect") | null;
            legend: components["schemas"]["LegendEntry"][];
            name: string;
            options: components["schemas"]["LayerOptions"];
            preview: ("tiles" | "features") | null;
            project_id: string;
            replaces: string | null;
            role: "dem" | "factor" | "imagery" | "inventory" | "non_landslides" | "study_area" | "surveyed_area" | "slope_units" | "features" | "zones" | "existing_map";
            scenario_only: boolean;
            status: "importing" | "needs_input" | "ready";
            version: number | null;
            version_id: string | null;
        };
        LayerVisibility: {
            is_public: boolean;
        };
        LegendEntry: {
            colour: string;
            label: string;
        };
        Level: {
            action: string;
            code: components["schemas"]["LevelCode"];
            colour: string;
            is_restricted: boolean;
            name: string;
        };
        LevelCode: 1 | 2 | 3 | 4;
        LevelShare: {
            code: components["schemas"]["LevelCode"];
            name: string;
            share: number;
        };
        LineString: {
            coordinates: ([
                number,
                number
            ] | [
                number,
                number,
                number
            ])[];
            type: "LineString";
        };
        Link: {
            href: string;
            rel: string;
            type: string;
        };
        LogisticSettings: {
            c: number;
            encoding: "frequency_ratio" | "none";
            name: "lr";
            tolerance: number;
            training_cells: number;
        };
        LrcDbnSettings: {
            batch: number;
            dropout: number;
            encoding: "frequency_ratio" | "none";
            final_momentum: number;
            fine_tuning_rate: number;
            head_units: number;
            iterations: number;
            layers: number[];
            learning_rate: number;
            momentum: number;
            momentum_switch: number;
            name: "lrc_dbn";
            pretraining_batch: number;
            pretraining_iterations: number;
            recipe: "default" | "paper";
            samples: number;
            stopping_share: number;
            weighting: "landslide" | "cell";
        };
        MapTokenRequest: {
            days: number;
            name: string;
        };
        MapVersion: {
            id: string;
            latest_number: number;
            number: number;
            published_at: string;
            title: string;
        };
        Me: {
            created_at: string;
            has_oidc_identity: boolean;
            has_password: boolean;
            id: string;
            is_administrator: boolean;
            is_disabled: boolean;
            key_id: string | null;
            name: string;
            project_id: string | null;
            scope: "read" | "write" | "full";
        };
        MemberChange: {
            role: "viewer" | "editor" | "owner";
        };
        MemberRequest: {
            name: string;
            role: "viewer" | "editor" | "owner";
        };
        MemberView: {
            created_at: string;
            id: string;
            name: string;
            role: "viewer" | "editor" | "owner";
            user_id: string;
        };
        Metrics: {
            auc: number;
            auc_interval?: number[] | null;
            brier?: number | null;
            cell_split?: components["schemas"]["CellSplit"] | null;
            confusion?: components["schemas"]["Confusion"] | null;
            folds: components["schemas"]["FoldScore"][];
            later_landslides?: components["schemas"]["LaterScore"] | null;
            missed_by_top_fifth?: number | null;
            on_slopes?: components["schemas"]["Score"] | null;
            prediction_rate?: number | null;
            success_rate?: number | null;
            without_finest_scales?: components["schemas"]["Score"] | null;
        };
        ModelView: {
            is_default: boolean;
            name: string;
            settings_schema: {
                [key: string]: unknown;
            };
        };
        MultiLineString: {
            coordinates: ([
                number,
                number
            ] | [
                number,
                number,
                number
            ])[][];
            type: "MultiLineString";
        };
        MultiPoint: {
            coordinates: ([
                number,
                number
            ] | [
                number,
                number,
                number
            ])[];
            type: "MultiPoint";
        };
        MultiPolygon: {
            coordinates: ([
                number,
                number
            ] | [
                number,
                number,
                number
            ])[][][];
            type: "MultiPolygon";
        };
        NearbyLandslide: {
            date: string | null;
            geometry: {
                [key: string]: unknown;
            };
            metres: number;
        };
        NewerInventory: {
            inventory: string;
            since?: string | null;
            surveyed_area?: string | null;
        };
        NewToken: {
            created_at: string;
            expires_at: string | null;
            id: string;
            is_suspended: boolean;
            name: string | null;
            parent_id: string | null;
            project_id: string | null;
            scope: "read" | "write" | "full";
            token: string;
            user_id: string;
            user_name: string;
        };
        OmittedLayer: {
            layer_id: string;
            name: string;
            reason: "not_selected" | "scenario_only";
            role: string;
        };
        Override: {
            author: string;
            date: string;
            geometry: {
                [key: string]: unknown;
            };
            level: components["schemas"]["LevelCode"];
            reason: string;
        };
        ParsedCoordinates: {
            lat: number | null;
            lon: number | null;
        };
        PasswordChange: {
            current_password: string;
            password: string;
            revoke_keys?: boolean | null;
        };
        PasswordReset: {
            revoke_keys?: boolean | null;
        };
        PasswordSignIn: {
            name: string;
            password: string;
        };
        Place: {
            lat: number;
            lon: number;
        };
        Places: {
            points: components["schemas"]["Place"][];
            trust: boolean;
        };
        Point: {
            coordinates: [
                number,
                number
            ] | [
                number,
                number,
                number
            ];
            type: "Point";
        };
        PointsView: {
            points: components["schemas"]["PointView"][];
        };
        PointView: {
            applicability?: number | null;
            class: string | null;
            class_change?: number | null;
            governed_by?: string[] | null;
            slope_units?: number | null;
            susceptibility: number | null;
            uncertainty?: number | null;
            unsurveyed?: number | null;
        };
        Polygon: {
            coordinates: ([
                number,
                number
            ] | [
                number,
                number,
                number
            ])[][];
            type: "Polygon";
        };
        Preset: {
            name: "ruijin" | "zhidan" | "changbai";
            paper_validation: "spatial" | "landslide" | "cell" | "date";
            settings: {
                [key: string]: unknown;
            };
            tables: string[];
            title: string;
        };
        Problem: {
            code: string;
            detail: string;
            errors: components["schemas"]["FieldError"][];
            status: number;
            title: string;
            type: string;
        };
        ProjectRequest: {
            name: string;
        };
        ProjectSummary: {
            created_at: string;
            id: string;
            is_synthetic: boolean;
            name: string;
            owner_id: string;
            role: "viewer" | "editor" | "owner";
        };
        ProjectView: {
            bounds?: number[] | null;
            created_at: string;
            hillshade?: string | null;
            id: string;
            is_synthetic: boolean;
            name: string;
            owner_id: string;
            publication_id?: string | null;
            role: "viewer" | "editor" | "owner";
        };
        PublicationStatus: {
            current_id: string | null;
            latest_number: number;
            number: number;
            withdrawn_at: string | null;
        };
        PublicationSummary: {
            amends_number: number | null;
            author: string | null;
            has_zoning: boolean;
            id: string;
            is_public: boolean;
            latest_number: number;
            note: string | null;
            number: number;
            project_id: string;
            published_at: string;
            reviewer: string | null;
            run_id: string | null;
            title: string;
            upgrade_notice: string | null;
            withdrawn_at: string | null;
        };
        PublicationView: {
            amends_number: number | null;
            auc: number | null;
            auc_interval: number[] | null;
            author: string | null;
            bounds: number[] | null;
            categorical_factors: string[];
            cell_metres: number;
            classes: components["schemas"]["PublishedClass"][];
            current_id?: string | null;
            district_layer?: string | null;
            exposure_layers?: string[] | null;
            files: string[];
            grid: components["schemas"]["GridRecord"];
            has_elevation: boolean;
            has_hillshade: boolean;
            has_members: boolean;
            has_skill: boolean;
            has_zoning: boolean;
            id: string;
            inventories: components["schemas"]["VersionReference"][];
            is_public: boolean;
            is_synthetic: boolean;
            landslides: number;
            largest_scale: number;
            latest_number: number;
            limits: string;
            model: string | null;
            nearby_metres: number;
            not_assessed_colour: string;
            note: string | null;
            number: number;
            project_id: string;
            published_at: string;
            reach_angle: number;
            reach_colour: string;
            reviewer: string | null;
            role?: ("viewer" | "editor" | "owner") | null;
            run_id: string | null;
            sections: components["schemas"]["ReportSection"][];
            special_action: string;
            title: string;
            upgrade_notice: string | null;
            validation: ("spatial" | "landslide" | "cell" | "date") | null;
            warnings: string[];
            withdrawn_at: string | null;
            zoning?: components["schemas"]["PublishedZoning"] | null;
        };
        PublishedClass: {
            action: string;
            area_km2: number;
            area_share: number;
            colour: string;
            held_out_share: number | null;
            is_high: boolean;
            name: string;
        };
        PublishedLevel: {
            action: string;
            area_km2: number;
            area_share: number;
            code: components["schemas"]["LevelCode"];
            colour: string;
            held_out_share: number | null;
            is_restricted: boolean;
            name: string;
            zones: number;
        };
        PublishedZoning: {
            causes: components["schemas"]["Table"];
            changes: components["schemas"]["ChangeSummary"] | null;
            index_thresholds: number[];
            levels: components["schemas"]["PublishedLevel"][];
            min_zone_area_m2: number;
            overrides: components["schemas"]["Override"][];
            rules: components["schemas"]["ZoningRules"];
            runout: components["schemas"]["RunoutSettings"];
        };
        Question: {
            choices: components["schemas"]["Choice"][];
            code: string;
            label_candidates: components["schemas"]["LabelCandidate"][];
            likely?: {
                [key: string]: unknown;
            } | null;
            options: string[];
            text: string;
        };
        RateCurves: {
            area_share: number[];
            prediction_rate: number[];
            success_rate: number[];
        };
        RatioRow: {
            area_km2: number;
            area_share: number;
            information?: number | null;
            label: string;
            landslide_area_km2: number;
            landslide_count?: number | null;
            landslide_share: number;
            lower: number;
            no_landslides?: boolean | null;
            ratio: number;
            upper: number;
        };
        RatioSumSettings: {
            name: "fr";
        };
        RatioTable: {
            factor: string;
            kind: "continuous" | "categorical" | "aspect";
            rows: components["schemas"]["RatioRow"][];
        };
        Reason: {
            effect: "raises" | "lowers";
            factor: string;
            share: number;
            text: string;
        };
        Reasons: {
            reasons: components["schemas"]["Reason"][];
        };
        ReferenceLayer: {
            example_labels: string[];
            id: string;
            is_public: boolean;
            name: string;
            version_id: string;
        };
        ReportSection: {
            heading: string;
            text: string;
        };
        RocCurve: {
            false_positive_rate: number[];
            true_positive_rate: number[];
        };
        RoughSetSettings: {
            grades: number;
            levels: number;
            name: "rs_icm";
            radius?: number | null;
        };
        RunDifference: {
            difference: number;
            interval: number[] | null;
            run_auc: number;
            run_id: string;
        };
        RunoutSettings: {
            calibration_count: number;
            channel_angle: number;
            channel_stop_slope: number;
            distal_angle: number;
            distal_length: number;
            min_channel_area: number;
            min_source_area: number;
            proximal_angle: number;
            proximal_length: number;
        };
        RunSummary: {
            error: components["schemas"]["Problem"] | null;
            id: string;
            intervals: number;
            label: string;
            metrics: components["schemas"]["Metrics"] | null;
            model: string;
            origin?: components["schemas"]["ScenarioOrigin"] | null;
            settings: {
                [key: string]: unknown;
            };
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
            study_id: string;
        };
        RunView: {
            class_areas: components["schemas"]["ColouredClass"][];
            classing: components["schemas"]["Classing"];
            device: string;
            distribution?: components["schemas"]["Distribution"] | null;
            error: components["schemas"]["Problem"] | null;
            frequency_ratios: components["schemas"]["RatioTable"][];
            id: string;
            intervals: number;
            label: string;
            maps: string[];
            metrics: components["schemas"]["Metrics"] | null;
            model: string;
            notes: string[];
            origin?: components["schemas"]["ScenarioOrigin"] | null;
            outside_applicability?: number | null;
            rates?: components["schemas"]["RateCurves"] | null;
            roc?: components["schemas"]["RocCurve"] | null;
            settings: {
                [key: string]: unknown;
            };
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
            study_id: string;
            validation: "spatial" | "landslide" | "cell" | "date";
        };
        Sampling: {
            buffer: number;
            max_slope?: number | null;
            ratio: number;
        };
        ScenarioOrigin: {
            changes: components["schemas"]["ChangedLayer"][];
            run_id: string;
            run_label: string;
            study_id: string;
            study_number: number;
            trained_layer_ids: string[];
        };
        Score: {
            auc: number;
            auc_interval?: number[] | null;
        };
        ScoringView: {
            created_at: string;
            id: string;
            inventory: components["schemas"]["VersionReference"] | null;
            result: {
                [key: string]: unknown;
            };
            run_id: string;
            run_label: string;
            since: string | null;
            study_id: string | null;
            study_number: number | null;
            surveyed_area: components["schemas"]["VersionReference"] | null;
        };
        ScreeningSettings: {
            factors?: string[] | null;
            grid_layer?: string | null;
            intervals: number;
            inventories?: string[] | null;
            seed: number;
            terrain: components["schemas"]["TerrainSettings"];
        };
        SearchResult: {
            is_exact: boolean;
            layer_name: string;
            matched_value: string | null;
            name: string | null;
            number: number;
            version_id: string;
        };
        SearchResults: {
            has_more: boolean;
            results: components["schemas"]["SearchResult"][];
        };
        SheetSeriesView: {
            bounds?: number[] | null;
            created_at: string;
            job_id: string;
            layers?: string[] | null;
            orientation?: ("landscape" | "portrait") | null;
            paper: "A4" | "A3" | "A2" | "A1" | "A0";
            scale?: number | null;
            sheet_count?: number | null;
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
        };
        SheetSettings: {
            bounds?: number[] | null;
            layers?: string[] | null;
            orientation?: ("landscape" | "portrait") | null;
            paper: "A4" | "A3" | "A2" | "A1" | "A0";
            scale?: number | null;
        };
        Site: {
            geometry: components["schemas"]["Point"] | components["schemas"]["MultiPoint"] | components["schemas"]["LineString"] | components["schemas"]["MultiLineString"] | components["schemas"]["Polygon"] | components["schemas"]["MultiPolygon"];
            name?: string | null;
        };
        SiteAnswer: {
            action: string;
            all_nearby_landslides: components["schemas"]["NearbyLandslide"][];
            area_m2: number | null;
            class: string | null;
            confidence: components["schemas"]["Confidence"];
            flags: components["schemas"]["Flag"][];
            has_special_action: boolean;
            landslides_nearby: number;
            length_m: number | null;
            map: components["schemas"]["MapVersion"];
            nearest_landslides: components["schemas"]["NearbyLandslide"][];
            note: string;
            shares: components["schemas"]["ClassShare"][];
            wording: components["schemas"]["Wording"];
            worst_place: number[] | null;
            zoning: components["schemas"]["SiteZoning"] | null;
        };
        SiteCause: {
            code: string;
            level: components["schemas"]["LevelCode"];
            share: number;
            text: string;
        };
        SiteRunout: {
            length_m: number;
            path: {
                [key: string]: unknown;
            };
            source: {
                [key: string]: unknown;
            };
            text: string;
        };
        SiteZoning: {
            cause: components["schemas"]["SiteCause"];
            causes: components["schemas"]["SiteCause"][];
            level: components["schemas"]["Level"];
            overrides: components["schemas"]["Override"][];
            runout: components["schemas"]["SiteRunout"] | null;
            shares: components["schemas"]["LevelShare"][];
            zones: number[];
        };
        Source: {
            imported_at: string;
            latest_name: string | null;
            latest_version: number | null;
            layer_id: string | null;
            layer_name: string;
            name: string;
            role: string;
            state: "current" | "replaced" | "deleted";
            version: number;
            version_id: string;
        };
        StacItem: {
            assets: {
                [key: string]: {
                    [key: string]: unknown;
                };
            };
            bbox: number[];
            geometry: {
                [key: string]: unknown;
            };
            id: string;
            links: components["schemas"]["Link"][];
            properties: {
                [key: string]: unknown;
            };
            stac_extensions: string[];
            stac_version: "1.1.0";
            type: "Feature";
        };
        StudyAccepted: {
            id: string;
            job_id: string;
            siblings: components["schemas"]["StudyAccepted"][];
        };
        StudyChange: {
            name: string | null;
        };
        StudyComparison: {
            counts: components["schemas"]["ValueDifference"][];
            layers: components["schemas"]["LayerDifference"][];
            settings: components["schemas"]["ValueDifference"][];
        };
        "StudySettings-Input": {
            ahp?: components["schemas"]["Comparisons-Input"] | null;
            breaks: "natural" | "quantile" | "equal";
            classes: components["schemas"]["Classing"];
            counting: "area" | "count";
            edges: {
                [key: string]: number[];
            };
            factors?: string[] | null;
            filter?: components["schemas"]["InventoryFilter"] | null;
            grid_layer?: string | null;
            groups: {
                [key: string]: string;
            };
            infer_unsurveyed: boolean;
            intervals: number[];
            inventories?: string[] | null;
            layout: "scattered" | "regions";
            max_landslide_cells: number;
            models: ((components["schemas"]["AutoSettings"] | components["schemas"]["ForestSettings"] | components["schemas"]["LogisticSettings"] | components["schemas"]["SvmSettings"] | components["schemas"]["BpSettings"] | components["schemas"]["DbnSettings"] | components["schemas"]["LrcDbnSettings"] | components["schemas"]["RatioSumSettings"] | components["schemas"]["InformationSettings"] | components["schemas"]["AhpSettings-Input"] | components["schemas"]["EntropySettings"] | components["schemas"]["RoughSetSettings"] | components["schemas"]["EvidenceSettings"]) | string | {
                [key: string]: unknown;
            })[];
            name?: string | null;
            non_landslides: "add" | "only";
            preset?: ("ruijin" | "zhidan" | "changbai") | null;
            sampling: components["schemas"]["Sampling"];
            seed: number;
            slope_unit_hectares?: number | null;
            split_by?: string | null;
            split_date?: string | null;
            terrain: components["schemas"]["TerrainSettings"];
            units: "cells" | "slope_units";
            validation: "spatial" | "landslide" | "cell" | "date" | "paper";
        };
        "StudySettings-Output": {
            ahp?: components["schemas"]["Comparisons-Output"] | null;
            breaks: "natural" | "quantile" | "equal";
            classes: components["schemas"]["Classing"];
            counting: "area" | "count";
            edges: {
                [key: string]: number[];
            };
            factors?: string[] | null;
            filter?: components["schemas"]["InventoryFilter"] | null;
            grid_layer?: string | null;
            groups: {
                [key: string]: string;
            };
            infer_unsurveyed: boolean;
            intervals: number[];
            inventories?: string[] | null;
            layout: "scattered" | "regions";
            max_landslide_cells: number;
            models: (components["schemas"]["AutoSettings"] | components["schemas"]["ForestSettings"] | components["schemas"]["LogisticSettings"] | components["schemas"]["SvmSettings"] | components["schemas"]["BpSettings"] | components["schemas"]["DbnSettings"] | components["schemas"]["LrcDbnSettings"] | components["schemas"]["RatioSumSettings"] | components["schemas"]["InformationSettings"] | components["schemas"]["AhpSettings-Output"] | components["schemas"]["EntropySettings"] | components["schemas"]["RoughSetSettings"] | components["schemas"]["EvidenceSettings"])[];
            non_landslides: "add" | "only";
            preset?: ("ruijin" | "zhidan" | "changbai") | null;
            sampling: components["schemas"]["Sampling"];
            seed: number;
            slope_unit_hectares?: number | null;
            split_date?: string | null;
            terrain: components["schemas"]["TerrainSettings"];
            units: "cells" | "slope_units";
            validation: "spatial" | "landslide" | "cell" | "date";
        };
        StudyView: {
            analysis_job_id: string | null;
            applies_run: string | null;
            bounds: number[] | null;
            created_at: string;
            existing_maps: components["schemas"]["ExistingMapResult"][];
            factors: string[];
            grid: components["schemas"]["GridRecord"];
            id: string;
            inferred_unsurveyed_cells: number;
            job_id: string;
            landslides: components["schemas"]["Usage"];
            mapped_cells: number;
            name: string | null;
            non_landslides: components["schemas"]["Usage"];
            notes: string[];
            number: number;
            omitted_layers: components["schemas"]["OmittedLayer"][];
            origin: components["schemas"]["ScenarioOrigin"] | null;
            project_id: string;
            runs: components["schemas"]["RunSummary"][];
            settings: components["schemas"]["StudySettings-Output"];
            slope_alone?: components["schemas"]["Score"] | null;
            slope_alone_on_slopes?: components["schemas"]["Score"] | null;
            slope_from?: string | null;
            split_date?: string | null;
            status: "accepted" | "running" | "successful" | "failed" | "dismissed";
            unit_count?: number | null;
            unsurveyed_cells: number;
        };
        SvmSettings: {
            c: number;
            encoding: "frequency_ratio" | "none";
            gamma: number;
            name: "svm";
            training_cells: number;
        };
        Table: {
            columns: string[];
            name: string;
            rows: (string | boolean | number | null)[][];
            title: string;
        };
        Terms: {
            accept_no_skill: boolean;
            author?: string | null;
            classes?: components["schemas"]["ClassTerms"][] | null;
            district_layer?: string | null;
            exposure_layers?: string[] | null;
            largest_scale?: number | null;
            limits?: string | null;
            nearby_metres: number;
            note?: string | null;
            overrides?: components["schemas"]["Override"][] | null;
            previous_number?: number | null;
            reach_angle: number;
            reviewer?: string | null;
            rules?: components["schemas"]["ZoningRules"] | null;
            sections?: components["schemas"]["ReportSection"][] | null;
            special_action?: string | null;
            title?: string | null;
        };
        TerrainSettings: {
            factors: ("elevation" | "slope" | "aspect" | "plan_curvature" | "profile_curvature" | "relief" | "roughness" | "twi" | "solar_radiation" | "distance_to_streams")[];
            infer_inflow: boolean;
            reflect_edges: boolean;
            relief_window: number;
            roughness_window: number;
            solar_diffuse_share: number;
            solar_horizon_distance: number;
            solar_transmissivity: number;
            stream_catchment_km2: number;
            twi_minimum_slope: number;
            twi_routing: "multiple" | "single";
        };
        TileJson: {
            bounds: number[];
            maxzoom: number;
            minzoom: number;
            name: string;
            scheme: "xyz";
            tilejson: "3.0.0";
            tiles: string[];
        };
        TokenChange: {
            is_suspended: boolean;
        };
        TokenSignIn: {
            token: string;
        };
        TokenView: {
            created_at: string;
            expires_at: string | null;
            id: string;
            is_suspended: boolean;
            name: string | null;
            parent_id: string | null;
            project_id: string | null;
            scope: "read" | "write" | "full";
            user_id: string;
            user_name: string;
        };
        Usage: {
            dropped: number;
            reasons: {
                [key: string]: number;
            };
            used: number;
        };
        UserChange: {
            is_administrator?: boolean | null;
            is_disabled?: boolean | null;
        };
        UserRequest: {
            is_administrator: boolean;
            name: string;
            password?: string | null;
        };
        UserView: {
            created_at: string;
            has_oidc_identity: boolean;
            has_password: boolean;
            id: string;
            is_administrator: boolean;
            is_disabled: boolean;
            name: string;
        };
        ValueDifference: {
            field: string;
            first: unknown;
            second: unknown;
        };
        ValueGroup: {
            count: number;
            value: string;
        };
        VersionComparison: {
            since: string;
        };
        VersionReference: {
            layer_id: string | null;
            name: string;
            version: number;
            version_id: string;
        };
        Visibility: {
            is_public: boolean;
        };
        Wording: {
            colour: string;
            landslides: string;
            verdict: string;
        };
        ZoningRules: {
            index_thresholds?: number[] | null;
            landslide_shares: number[];
            levels: components["schemas"]["Level"][];
            min_unassessed_source_slope: number;
            min_zone_mm2: number;
            runout?: components["schemas"]["RunoutSettings"] | null;
            scale?: number | null;
            steep_slopes: number[];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
