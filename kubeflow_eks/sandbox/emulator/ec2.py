"""EC2 as AWS has it: MiniStack forgets part of a VPC endpoint, ignores some filters, and has no transit gateways."""

import secrets
from collections.abc import Iterable
from typing import Any
from xml.sax.saxutils import escape

from ministack.services import ec2

from kubeflow_eks.sandbox.emulator import ACCOUNT
from kubeflow_eks.sandbox.emulator.faults import FAULTS

Request = dict[str, Any]

# As in most companies, another account owns the gateways, and with them their route tables.
_NETWORK_ACCOUNT = "444455556666"

transit_gateways: set[str] = set()
_attachments: dict[str, str] = {}
_endpoint_xml = ec2._vpce_fields_xml


def correct() -> None:
    ec2._vpce_fields_xml = endpoint_xml
    ec2._ACTION_MAP |= {
        "CreateNatGateway": create_nat_gateway,
        "CreateVpcEndpoint": create_endpoint,
        "DescribeAvailabilityZones": describe_zones,
        "DescribeVpcEndpoints": describe_endpoints,
        "DescribeRouteTables": describe_route_tables,
        "DescribeTransitGateways": describe_gateways,
        "CreateTransitGatewayVpcAttachment": attach,
        "DescribeTransitGatewayVpcAttachments": describe_attachments,
        "DeleteTransitGatewayVpcAttachment": detach,
        "ModifySecurityGroupRules": modify_rules,
    }


def modify_rules(request: Request) -> Any:
    """MiniStack looks for the other group under the name that it has in a reply."""
    renamed = {
        key.replace(".ReferencedGroupId", ".ReferencedGroupInfo.GroupId"): value for key, value in request.items()
    }
    return ec2._modify_security_group_rules(renamed)


def describe_zones(_request: Request) -> Any:
    """Six, as the largest region has, so that a stack may name any."""
    region = ec2.get_region()
    same = {"zoneState": "available", "regionName": region, "optInStatus": "opt-in-not-required"}
    names = (region + letter for letter in "abcdef")
    zones = (_fields(zoneName=name, zoneId=ec2._az_id_for_zone_name(name), **same) for name in names)
    return ec2._xml(200, "DescribeAvailabilityZonesResponse", _set("availabilityZoneInfo", zones))


def create_nat_gateway(request: Request) -> Any:
    known = set(ec2._nat_gateways.keys())
    response = ec2._create_nat_gateway(request)
    for key in set(ec2._nat_gateways.keys()) - known if FAULTS.fails("NAT gateway") else ():
        ec2._nat_gateways[key]["State"] = "failed"
    return response


def create_endpoint(request: Request) -> Any:
    known = set(ec2._vpc_endpoints.keys())
    ec2._create_vpc_endpoint(request)
    (endpoint,) = (found for key, found in ec2._vpc_endpoints.items() if key not in known)
    groups = ec2._parse_member_list(request, "SecurityGroupId")
    endpoint["forgotten"] = _fields(
        privateDnsEnabled=ec2._p(request, "PrivateDnsEnabled", "false"),
        serviceRegion=ec2._p(request, "ServiceRegion", ec2.get_region()),
    ) + _set("groupSet", (_fields(groupId=group) for group in groups))
    return ec2._xml(200, "CreateVpcEndpointResponse", endpoint_xml(endpoint, "vpcEndpoint"))


def endpoint_xml(endpoint: dict[str, Any], tag: str = "item") -> str:
    return f"{_endpoint_xml(endpoint, tag).removesuffix(f'</{tag}>')}{endpoint.get('forgotten', '')}</{tag}>"


def describe_endpoints(request: Request) -> Any:
    filters = ec2._parse_filters(request)
    wanted = {
        "VpcEndpointId": ec2._parse_member_list(request, "VpcEndpointId"),
        "VpcId": filters.get("vpc-id"),
        "ServiceName": filters.get("service-name"),
    }
    found = (
        endpoint_xml(endpoint)
        for endpoint in ec2._vpc_endpoints.values()
        if all(endpoint[field] in values for field, values in wanted.items() if values)
    )
    return ec2._xml(200, "DescribeVpcEndpointsResponse", f"<vpcEndpointSet>{''.join(found)}</vpcEndpointSet>")


def describe_route_tables(request: Request) -> Any:
    wanted = enumerate(ec2._parse_filters(request).get("route-table-id", ()), 1)
    return ec2._describe_route_tables(request | {f"RouteTableId.{number}": [table] for number, table in wanted})


def describe_gateways(request: Request) -> Any:
    found = (
        _fields(transitGatewayId=gateway, state="available", ownerId=_NETWORK_ACCOUNT) + "<options/>"
        for gateway in ec2._parse_member_list(request, "TransitGatewayIds")
        if gateway in transit_gateways
    )
    return ec2._xml(200, "DescribeTransitGatewaysResponse", _set("transitGatewaySet", found))


def attach(request: Request) -> Any:
    if (gateway := ec2._p(request, "TransitGatewayId")) not in transit_gateways:
        return ec2._error("InvalidTransitGatewayID.NotFound", "The transit gateway does not exist", 400)
    key = f"tgw-attach-{secrets.token_hex(9)[:17]}"
    identity = _fields(transitGatewayAttachmentId=key, transitGatewayId=gateway, vpcId=ec2._p(request, "VpcId"))
    options = _fields(dnsSupport="enable", ipv6Support="disable", applianceModeSupport="disable")
    subnets = _set("subnetIds", map(escape, ec2._parse_member_list(request, "SubnetIds")))
    _attachments[key] = (
        f"{identity}{_fields(state='available', vpcOwnerId=ACCOUNT)}<options>{options}</options>{subnets}"
    )
    # This call alone has the plural.
    tags = {name.replace("TagSpecifications.", "TagSpecification."): value for name, value in request.items()}
    ec2._parse_tag_specs(tags, "transit-gateway-attachment", key)
    attachment = f"<transitGatewayVpcAttachment>{_attachments[key]}</transitGatewayVpcAttachment>"
    return ec2._xml(200, "CreateTransitGatewayVpcAttachmentResponse", attachment)


def describe_attachments(request: Request) -> Any:
    wanted = ec2._parse_member_list(request, "TransitGatewayAttachmentIds")
    found = (fields + ec2._tag_set_xml(key) for key, fields in _attachments.items() if key in wanted or not wanted)
    return ec2._xml(200, "DescribeTransitGatewayVpcAttachmentsResponse", _set("transitGatewayVpcAttachments", found))


def detach(request: Request) -> Any:
    if (key := ec2._p(request, "TransitGatewayAttachmentId")) not in _attachments:
        return ec2._error("InvalidTransitGatewayAttachmentID.NotFound", "The attachment does not exist", 400)
    # AWS lists it for some time yet, and the provider waits to see this state.
    _attachments[key] = _attachments[key].replace(_fields(state="available"), _fields(state="deleted"))
    return ec2._xml(200, "DeleteTransitGatewayVpcAttachmentResponse", "")


def _fields(**values: str) -> str:
    return "".join(f"<{name}>{escape(value)}</{name}>" for name, value in values.items())


def _set(name: str, items: Iterable[str]) -> str:
    return f"<{name}>{''.join(f'<item>{item}</item>' for item in items)}</{name}>"
