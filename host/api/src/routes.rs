//! The table of routes. Requests are dispatched by it, and the OpenAPI document is made from it.

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sitesheaf_engine::seam::BoxFuture;

use crate::types::*;
use crate::{Api, ApiError, guard, openapi, web};

/// In each response's extensions: the route that gave it, such as `/v2/crawl/{id}`.
#[derive(Clone, Copy, Debug)]
pub struct RouteName(pub &'static str);

type Answer<'a> = BoxFuture<'a, Result<Response<Bytes>, ApiError>>;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    pub request: Option<fn(&mut SchemaGenerator) -> Schema>,
    pub response: fn(&mut SchemaGenerator) -> Schema,
    answer: for<'a> fn(&'a Api, Call<'a>) -> Answer<'a>,
}

struct Call<'a> {
    head: &'a Parts,
    /// What stands for `{id}` in the path.
    id: &'a str,
    body: Bytes,
}

macro_rules! routes {
    ($($method:ident $path:literal $summary:literal |$api:pat_param, $call:ident $(, $body:ident: $request:ty)?| -> $response:ty $work:block)*) => {
        pub static ROUTES: &[Route] = &[$(Route {
            method: Method::$method,
            path: $path,
            summary: $summary,
            request: routes!(@request $($request)?),
            response: SchemaGenerator::subschema_for::<Success<$response>>,
            answer: |$api, $call| Box::pin(async move {
                $(let $body: $request = $call.json()?;)?
                let answer: $response = $work;
                Ok(json_response(StatusCode::OK, &Success { success: true, answer }))
            }),
        }),*];
    };
    (@request) => { None };
    (@request $request:ty) => { Some(SchemaGenerator::subschema_for::<$request>) };
}

routes! {
    POST "/v2/scrape" "Fetch and convert one page"
        |api, call, body: ScrapeRequest| -> Data<Document> { Data { data: api.scrape(body).await? } }
    POST "/v2/map" "List a site's URLs"
        |api, call, body: MapRequest| -> Mapped { api.map(body).await? }

    POST "/v2/crawl" "Start a crawl"
        |api, call, body: CrawlRequest| -> Started { call.placed(api.crawl(body, call.key()).await?) }
    GET "/v2/crawl/active" "List the crawls that are running"
        |api, _call| -> ActiveCrawls { active(api.jobs().await?) }
    GET "/v2/crawl/{id}" "Read a crawl's status and pages"
        |api, call| -> JobPage { call.job_page(api).await? }
    DELETE "/v2/crawl/{id}" "Cancel a crawl"
        |api, call| -> Job { api.cancel(call.id).await? }
    GET "/v2/crawl/{id}/errors" "Read a crawl's failures"
        |api, call| -> JobErrors { api.job_errors(call.id).await? }

    POST "/v2/batch/scrape" "Start a batch"
        |api, call, body: BatchRequest| -> Started { call.placed(api.batch(body, call.key()).await?) }
    GET "/v2/batch/scrape/{id}" "Read a batch's status and pages"
        |api, call| -> JobPage { call.job_page(api).await? }
    DELETE "/v2/batch/scrape/{id}" "Cancel a batch"
        |api, call| -> Job { api.cancel(call.id).await? }
    GET "/v2/batch/scrape/{id}/errors" "Read a batch's failures"
        |api, call| -> JobErrors { api.job_errors(call.id).await? }

    POST "/sheaf/convert" "Convert posted HTML"
        |api, call, body: ConvertRequest| -> Data<Document> { Data { data: api.convert(body).await? } }
    POST "/sheaf/records" "Get a schema's records from a URL or from posted HTML"
        |api, call, body: RecordsRequest| -> Data<Document> { Data { data: api.records(body).await? } }
    POST "/sheaf/validate" "Find out which URLs are alive"
        |api, call, body: ValidateRequest| -> Data<Vec<Liveness>> { Data { data: api.validate(body).await? } }
    POST "/sheaf/rank" "Rank texts, or a job's pages, against a query"
        |api, call, body: RankRequest| -> Data<Vec<Ranked>> { Data { data: api.rank(body).await? } }
    POST "/sheaf/render" "Render Markdown as HTML that runs and loads nothing"
        |api, call, body: RenderRequest| -> Rendered { api.render(&body)? }
    GET "/sheaf/jobs" "List every job that is kept"
        |api, _call| -> Jobs { Jobs { jobs: api.jobs().await? } }
    POST "/sheaf/jobs/{id}/resume" "Let a cancelled job go on"
        |api, call| -> Job { api.resume(call.id).await? }
    DELETE "/sheaf/jobs/{id}" "Delete a job and its pages"
        |api, call| -> Job { api.delete(call.id).await? }
    POST "/sheaf/advance" "At the edge, take each running job a slice further"
        |api, _call| -> Jobs { api.advance(None).await?; Jobs { jobs: api.jobs().await? } }
    GET "/health" "Find out that the server is up"
        |_, _call| -> Health { Health { status: "ok", version: env!("CARGO_PKG_VERSION") } }
}

impl Api {
    /// Answers any request. It screens the head again, so a host calls [`Api::screen`] only to
    /// spare itself the body.
    pub async fn handle(&self, request: Request<Bytes>) -> Response<Bytes> {
        let (head, body) = request.into_parts();
        self.dispatch(&head, body).await.unwrap_or_else(ApiError::into_response)
    }

    async fn dispatch(&self, head: &Parts, body: Bytes) -> Result<Response<Bytes>, ApiError> {
        self.screen(head).and_then(|()| self.check_size(body.len() as u64))?;
        let method = if head.method == Method::HEAD { &Method::GET } else { &head.method };
        let path = head.uri.path();
        if (method, path) == (&Method::GET, "/openapi.json") {
            return Ok(json_response(StatusCode::OK, &openapi::document()));
        }
        if (method, path) == (&Method::GET, "/") {
            return Ok(web::page());
        }
        let (route, id) = find(method, path)?;
        let mut response = (route.answer)(self, Call { head, id, body })
            .await
            .unwrap_or_else(ApiError::into_response);
        response.extensions_mut().insert(RouteName(route.path));
        Ok(response)
    }
}

fn find<'a>(method: &Method, path: &'a str) -> Result<(&'static Route, &'a str), ApiError> {
    let mut matches =
        ROUTES.iter().filter_map(|route| Some((route, route.id_in(path)?))).peekable();
    if matches.peek().is_none() {
        return Err(ApiError::not_found(format!(
            "{path:.200} is not supported by this server: /openapi.json lists its routes"
        )));
    }
    let wrong = || {
        ApiError::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "BAD_METHOD",
            format!("{path:.200} does not take {method}"),
        )
    };
    matches.find(|(route, _)| route.method == method).ok_or_else(wrong)
}

impl Route {
    fn id_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        let path = path.strip_suffix('/').unwrap_or(path);
        let Some((before, after)) = self.path.split_once("{id}") else {
            return (self.path == path).then_some("");
        };
        path.strip_prefix(before)?
            .strip_suffix(after)
            .filter(|id| !id.is_empty() && !id.contains('/'))
    }
}

impl Call<'_> {
    fn json<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        // Windows tools start a file with a byte-order mark.
        let body = self.body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.body);
        let mut reader = serde_json::Deserializer::from_slice(body);
        let bad = |fault: &dyn std::fmt::Display| {
            ApiError::bad(format!(
                "the body is not a valid JSON request: {:.300}",
                fault.to_string()
            ))
        };
        let request = serde_path_to_error::deserialize(&mut reader).map_err(|fault| bad(&fault))?;
        reader.end().map(|()| request).map_err(|fault| bad(&fault))
    }

    fn key(&self) -> Option<&str> {
        guard::header(self.head, "x-idempotency-key").filter(|key| !key.is_empty())
    }

    fn absolute(&self, path: &str) -> String {
        let [scheme, host, prefix] =
            ["x-forwarded-proto", "x-forwarded-host", "x-forwarded-prefix"]
                .map(|name| guard::forwarded(self.head, name));
        let scheme = scheme.or(self.head.uri.scheme_str()).unwrap_or("http");
        let prefix = prefix.unwrap_or_default().trim_end_matches('/');
        format!("{scheme}://{}{prefix}{path}", host.unwrap_or(guard::host(self.head)))
    }

    fn placed(&self, started: Started) -> Started {
        Started { url: self.absolute(&started.url), ..started }
    }

    fn number(&self, name: &str) -> Result<Option<u64>, ApiError> {
        let mut query =
            url::form_urlencoded::parse(self.head.uri.query().unwrap_or_default().as_bytes());
        let value = query.find(|(key, _)| key == name).map(|(_, value)| value.parse());
        value.transpose().map_err(|_| ApiError::bad(format!("`{name}` must be a whole number")))
    }

    async fn job_page(&self, api: &Api) -> Result<JobPage, ApiError> {
        let (skip, limit) = (self.number("skip")?.unwrap_or(0), self.number("limit")?);
        // Following `next` is no poll, or a reader would chase a running job to its end.
        if skip == 0 || skip >= api.job(self.id).await?.completed {
            api.advance(Some(self.id)).await?;
        }
        let mut page = api
            .job_page(self.id, skip, limit.map_or(usize::MAX, |it| it.min(1 << 30) as usize))
            .await?;
        let read = skip.saturating_add(page.data.len() as u64);
        let limit =
            limit.filter(|it| *it > 0).map(|limit| format!("&limit={limit}")).unwrap_or_default();
        page.next = (read < page.job.completed)
            .then(|| self.absolute(&format!("{}?skip={read}{limit}", self.head.uri.path())));
        Ok(page)
    }
}

fn active(jobs: Vec<Job>) -> ActiveCrawls {
    let running =
        jobs.into_iter().filter(|job| job.status == JobState::Scraping && job.kind == "crawl");
    ActiveCrawls {
        crawls: running
            .map(|Job { id, url, .. }| ActiveCrawl { id, team_id: "local", url })
            .collect(),
    }
}

pub(crate) fn json_response(status: StatusCode, body: &impl Serialize) -> Response<Bytes> {
    let mut response = Response::new(serde_json::to_vec(body).unwrap_or_default().into());
    *response.status_mut() = status;
    let headers = [
        (CONTENT_TYPE, "application/json"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
