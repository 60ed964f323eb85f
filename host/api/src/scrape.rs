//! One page: fetched, or posted.

use sitesheaf_engine::page::Source;
use sitesheaf_engine::{Failure, MAX_PAGE_BYTES, address, fetch_page};

use crate::order::web_url;
use crate::types::{
    ConvertRequest, Document, Format, FormatObject, RecordsRequest, ScrapeOptions, ScrapeRequest,
};
use crate::{Api, ApiError};

impl Api {
    pub async fn scrape(&self, request: ScrapeRequest) -> Result<Document, ApiError> {
        let _place = self.enter()?;
        let mut order = self.order(&request.options, false).await?;
        let mut url = self.target(&request.url)?;
        url.set_fragment(self.route(&request.url));
        let client = self.client_for(&order, &mut url, |_, _| {})?.impatient(order.timeout);
        order.tracking.iter_mut().for_each(|tracking| tracking.keep_apart(&client, &url));
        let fetching = fetch_page(&client, &*self.parts.parser, &order.parse, url.clone());
        let (mut document, content) = match client.within(order.timeout, fetching).await {
            Ok(saved) => (
                Document::of_saved(&url, &saved, &saved.page.links, &order),
                Some(saved.page.content),
            ),
            Err(Failure::Status(gone @ (404 | 410))) => (Document::of_status(&url, gone), None),
            Err(Failure::Status(status)) => return Ok(Document::of_status(&url, status)),
            Err(failure) => return Err(refusal(failure, &request.options)),
        };
        // Callers look their pages up by the URL as they spelled it.
        document.metadata.source_url = Some(address::mask_logins(request.url.trim()));
        if let Some(tracking) = &order.tracking {
            document.change_tracking =
                Some(self.track(tracking, &url, content.as_deref(), None).await?);
        }
        Ok(document)
    }

    pub async fn convert(&self, request: ConvertRequest) -> Result<Document, ApiError> {
        let _place = self.enter()?;
        let order = self.order(&request.options, false).await?;
        if order.tracking.is_some() {
            return Err(ApiError::unsupported("the format `changeTracking` for posted HTML"));
        }
        if !order.steps.is_empty() {
            return Err(ApiError::unsupported(
                "rendering posted HTML, as for `waitFor`, `actions` or a screenshot,",
            ));
        }
        if request.html.len() as u64 > MAX_PAGE_BYTES {
            return Err(ApiError::too_large(Failure::TooLarge(MAX_PAGE_BYTES)));
        }
        let mut url = request.url.as_deref().map(web_url).transpose()?;
        url.as_mut().map(address::strip_login);
        // It is text by now, whatever a `<meta>` in it says.
        let content_type = Some("text/html; charset=utf-8".into());
        let source = Source {
            url: url.clone(),
            content_type,
            body: request.html.into(),
            ..Source::default()
        };
        let mut page = self.parts.parser.page(source, &order.parse).await?;
        if let Some(absence) = page.take_absence() {
            let failure = Failure::from(absence);
            let mut refusal = refusal(failure.clone(), &request.options);
            refusal.error = refusal.error.replace(&failure.to_string(), &failure.of_file());
            return Err(refusal);
        }
        let mut document = Document::of_page(&page, &page.links, &order);
        document.metadata.url = url.map(String::from);
        Ok(document)
    }

    /// A schema's records, from a page that is fetched or posted.
    pub async fn records(&self, request: RecordsRequest) -> Result<Document, ApiError> {
        let format = FormatObject {
            name: "records".into(),
            schema: Some(request.schema),
            ..FormatObject::default()
        };
        let options = ScrapeOptions {
            formats: Some(vec![Format::Object(format)]),
            ..ScrapeOptions::default()
        };
        match (request.html, request.url) {
            (Some(html), url) => self.convert(ConvertRequest { html, url, options }).await,
            (None, Some(url)) => self.scrape(ScrapeRequest { url, options }).await,
            (None, None) => Err(ApiError::bad("give a `url` or `html`")),
        }
    }
}

fn refusal(failure: Failure, options: &ScrapeOptions) -> ApiError {
    let selectors = options.include_tags.iter().flatten().any(|it| !it.trim().is_empty());
    let is_unmatched = selectors && failure == Failure::NoContent;
    let mut refusal = ApiError::from(failure);
    if is_unmatched {
        refusal.error += ": the selector matched nothing visible";
    }
    refusal
}
